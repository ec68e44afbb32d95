// Reads one thread's events file, a window at a time.
#pragma once

#include <fstream>
#include <utility>

#include "report/recording.hpp"

namespace mpimux::report {

class EventFile {
 public:
  EventFile(const std::string& path, Recording& recording);

  // The next record, as long as its first byte says; null at the end.
  const char* next();
  // Whether records were skipped just before the last one. Asking clears it.
  bool take_gap() { return std::exchange(gap_, false); }
  // Gives up on the rest of the current window.
  void garbled();

 private:
  bool read_window();

  Recording& recording_;
  std::string name_;
  std::ifstream file_;
  format::Header header_;
  std::uint64_t full_windows_ = 0, next_window_ = 0;
  std::vector<char> window_;
  std::size_t at_ = 0;
  bool gap_ = false;
};

}  // namespace mpimux::report
