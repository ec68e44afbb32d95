// Reads an events file.
#include "report/events.hpp"

#include <cstring>
#include <fstream>

#include "loader/files.hpp"

namespace mpimux::report {

using format::Type;
using format::window_size;

EventFile::EventFile(const std::string& path, Recording& recording) : recording_(recording), path_(path) {
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(&header_), sizeof header_);
  format::Header expected;
  expected.format_version = recording.version;
  if (recording.version == 1) header_.kept = 0;
  if (!file || std::memcmp(&header_, &expected, offsetof(format::Header, position)) != 0 ||
      header_.lost > header_.position || header_.kept > header_.position - header_.lost) {
    recording_.note_damage(loader::name_in(path) + " has no valid header");
    next_window_ = 1;
    return;
  }
  full_windows_ = (header_.position - header_.lost) / window_size;
  if (header_.lost != 0) recording_.note_lost_events(path, header_.lost);
}

bool EventFile::enter_next_window() {
  if (is_cut_) next_window_ = std::max(next_window_, full_windows_);
  if (next_window_ > full_windows_) return false;
  gap_ |= is_cut_ || (header_.lost != 0 && next_window_ == full_windows_ - header_.kept / window_size);
  const bool is_last = next_window_++ == full_windows_;
  window_length_ = is_last ? header_.position % window_size : window_size;
  window_start_ = format::header_size + (is_last ? 0 : next_window_ * window_size);
  at_ = piece_start_ = 0;
  piece_.clear();
  return true;
}

// From the current place on. False if that gives no more than there was.
bool EventFile::read_piece() {
  const std::size_t had = piece_start_ + piece_.size();
  if (had >= window_length_) return false;
  piece_start_ = at_;
  piece_.resize(std::min<std::size_t>(window_length_ - at_, 32 << 10));
  std::ifstream file(path_, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(window_start_ + at_));
  if (!file.read(piece_.data(), static_cast<std::streamsize>(piece_.size()))) {
    recording_.note_damage(loader::name_in(path_) + " is cut short");
    piece_.resize(file.gcount());
    window_length_ = at_ + piece_.size();
    is_cut_ = true;
  }
  return piece_start_ + piece_.size() > had;
}

const char* EventFile::peek() {
  for (;;) {
    if (at_ + sizeof(format::Record) > piece_start_ + piece_.size()) read_piece();
    const std::size_t available = piece_start_ + piece_.size() - std::min(at_, piece_start_ + piece_.size());
    if (available > 0) {
      const char* record = &piece_[at_ - piece_start_];
      const auto type = static_cast<Type>(*record);
      if (type >= Type::count || (type == Type::padding && at_ < window_size - format::largest_padding)) {
        garbled();
      } else if (type != Type::padding && format::size_of(type) <= available) {
        return record;
      }
    }
    if (!enter_next_window()) return nullptr;
  }
}

const char* EventFile::next() {
  const char* record = peek();
  if (record != nullptr) at_ += format::size_of(static_cast<Type>(*record));
  return record;
}

void EventFile::garbled() {
  recording_.note_damage(loader::name_in(path_) + " has garbled events, which are left out");
  at_ = piece_start_ = window_length_;
  piece_.clear();
  gap_ = true;
}

}  // namespace mpimux::report
