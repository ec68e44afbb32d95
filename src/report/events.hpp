// Reads one thread's events file, a piece at a time. It keeps no descriptor, as thousands may be open
// together.
#pragma once

#include <utility>

#include "report/recording.hpp"

namespace mpimux::report {

class EventFile {
 public:
  EventFile(const std::string& path, Recording& recording);

  // The next record, as long as its first byte says; null at the end. It lasts until the next call.
  const char* peek();
  const char* next();
  // Whether records were skipped just before the last one. Asking clears it.
  bool take_gap() { return std::exchange(gap_, false); }
  // Gives up on the rest of the current window.
  void garbled();

 private:
  bool enter_next_window();
  bool read_piece();

  Recording& recording_;
  std::string path_;
  format::Header header_;
  std::uint64_t full_windows_ = 0, next_window_ = 0;
  std::uint64_t window_start_ = 0;  // in the file
  std::size_t window_length_ = 0, at_ = 0, piece_start_ = 0;
  std::vector<char> piece_;
  bool gap_ = false, is_cut_ = false;
};

}  // namespace mpimux::report
