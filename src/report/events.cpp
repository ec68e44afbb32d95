// Reads an events file.
#include "report/events.hpp"

#include <fmt/format.h>

#include <cstring>

#include "loader/files.hpp"

namespace mpimux::report {

using format::Type;
using format::window_size;

EventFile::EventFile(const std::string& path, Recording& recording)
    : recording_(recording), name_(loader::name_in(path)), file_(path, std::ios::binary) {
  file_.read(reinterpret_cast<char*>(&header_), sizeof header_);
  const format::Header expected;
  if (!file_ || std::memcmp(&header_, &expected, offsetof(format::Header, position)) != 0 ||
      header_.lost > header_.position) {
    recording_.note_damage(name_ + " has no valid header");
    next_window_ = 1;
    return;
  }
  full_windows_ = (header_.position - header_.lost) / window_size;
  if (header_.lost != 0)
    recording_.note_damage(
        fmt::format("{} lacks {} bytes of events that could not be written", name_, header_.lost));
}

bool EventFile::read_window() {
  if (next_window_ > full_windows_) return false;
  const bool is_last = next_window_++ == full_windows_;
  const std::size_t size = is_last ? header_.position % window_size : window_size;
  window_.resize(size);
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(format::header_size + (is_last ? 0 : next_window_ * window_size)));
  file_.read(window_.data(), static_cast<std::streamsize>(size));
  at_ = 0;
  gap_ |= is_last && header_.lost != 0;
  if (static_cast<std::size_t>(file_.gcount()) < size) {
    recording_.note_damage(name_ + " is cut short");
    window_.resize(file_.gcount());
    header_.lost = 1;
    next_window_ = std::max(next_window_, full_windows_);
  }
  return true;
}

const char* EventFile::next() {
  for (;;) {
    if (at_ < window_.size()) {
      const auto type = static_cast<Type>(window_[at_]);
      const std::size_t size = format::size_of(type);
      if (type >= Type::count || (type == Type::padding && at_ < window_size - format::largest_padding)) {
        garbled();
      } else if (type != Type::padding && at_ + size <= window_.size()) {
        return &window_[std::exchange(at_, at_ + size)];
      }
    }
    if (!read_window()) return nullptr;
  }
}

void EventFile::garbled() {
  recording_.note_damage(name_ + " has garbled events, which are left out");
  at_ = window_.size();
  gap_ = true;
}

}  // namespace mpimux::report
