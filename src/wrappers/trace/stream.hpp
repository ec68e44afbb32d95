// One thread's events file.
//
// Records go into a window of the file that is mapped shared, so the kernel keeps them whatever kills the
// process. A full window is appended with one write, which costs less than faulting in new pages and
// turns a full disk into an error code instead of SIGBUS.
#pragma once

#include <atomic>
#include <cstring>

#include "wrappers/format.hpp"

namespace mpimux::record {

// The start of an events file.
class Window {
 public:
  // Makes room for a few records. So a call's entry and its description share a window, and the last
  // window is the one that survives a full disk.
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

 private:
  friend class Stream;

  void aim();
  [[gnu::cold]] void turn() noexcept;

  format::Header header_;
  // The rest of the header's 64 bytes, which readers ignore.
  std::uintptr_t origin_ = 0;  // where position 0 would be, for the current window
  std::uint64_t limit_ = 0;
  std::uint64_t written_ = 0;
  int descriptor_ = -1;
  alignas(8) char records_[format::window_size];
};

class Stream {
 public:
  explicit Stream(int thread);

  // Moves what was recorded so far into the run's folder.
  void attach();
  // For the child of a fork, which must not write into its parent's file.
  void detach();

  Window& window(bool discarding) { return *windows_[discarding ? 1 : 0]; }

 private:
  Window* windows_[2];
  int thread_;
  bool attached_ = false;
};

}  // namespace mpimux::record
