// One thread's events file.
//
// Records go into a window of the file that is mapped shared, so the kernel keeps them whatever kills the
// process. A full window is appended with one write, which costs less than faulting in new pages and
// turns a full disk into an error code instead of SIGBUS.
#pragma once

#include <atomic>
#include <cstring>
#include <mutex>

#include "wrappers/format.hpp"
#include "wrappers/trace/dropped.hpp"

namespace mpimux::record {

// The start of an events file.
class Window {
 public:
  // Makes room for a whole call, unless that completes many requests. So few calls straddle a gap.
  void reserve_call() {
    if (header_.position >= call_limit_) [[unlikely]]
      turn();
  }
  // Makes room for a few records.
  void reserve() {
    if (header_.position >= limit_) [[unlikely]]
      turn();
  }

  template <class... Fields>
  void put(Fields... fields) {
    const std::uint64_t position = header_.position;
    char* next = reinterpret_cast<char*>(origin_ + position);
    ((std::memcpy(next, &fields, sizeof fields), next += sizeof fields), ...);
    std::atomic_signal_fence(std::memory_order_release);
    header_.position = position + (sizeof fields + ...);
  }

  [[nodiscard]] format::Record* next() const {
    return reinterpret_cast<format::Record*>(origin_ + header_.position);
  }
  // Takes back the records from there on.
  void rewind(const format::Record* place) {
    header_.position = reinterpret_cast<std::uintptr_t>(place) - origin_;
  }

 private:
  friend class Stream;

  void aim();
  [[gnu::cold]] void turn() noexcept;

  format::Header header_;
  // The rest of the header's 64 bytes, which readers ignore.
  std::uintptr_t origin_ = 0;  // where position 0 would be, for the current window
  std::uint64_t limit_ = 0, call_limit_ = 0;
  alignas(8) char records_[format::window_size];
};

class Stream {
 public:
  explicit Stream(int thread);
  // The calling thread's.
  static Stream& mine();

  // Moves what was recorded so far into the run's folder.
  void attach();
  // For the child of a fork, which must not write into its parent's file.
  void detach();
  // Writes what would otherwise be lost with the process. Any thread may call it.
  void save();

  Window& window(bool discarding) { return *windows_[discarding ? 1 : 0]; }

  // The tallies that follow a fruitless poll, while nothing else has.
  format::Record *first_tally = nullptr, *after_tallies = nullptr;

 private:
  friend class Window;
  class File;

  void store_full_window();
  void keep_as_latest(const File& file);
  void save_window(const File& file);
  void save_dropped();

  Window* windows_[2];
  int thread_;
  int descriptor_ = -1;  // if it stays open
  bool is_tried_ = false, has_file_ = false, is_mapped_ = false;
  std::uint64_t written_ = 0;
  Dropped dropped_;
  std::uint64_t unsaved_windows_ = 0, dropped_size_ = 0;
  std::mutex mutex_;
};

// Calls Stream::save for each thread's, every second from now on.
void keep_saving_streams();

}  // namespace mpimux::record
