// Shows on stderr how far a pass over a trace has come, once it has taken a second.
#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <string>

namespace mpimux::report {

class Progress {
 public:
  Progress(std::string_view task, std::uint64_t total_calls) : task_(task), total_(total_calls) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fprintf(stderr, "%s: done%s\n", task_.c_str(), terminal_ ? "\033[K" : "");
  }

  void step() {
    if (++done_ % 65536 != 0 || std::chrono::steady_clock::now() < next_) return;
    next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(terminal_ ? 200 : 2000);
    const auto amount = total_ == 0 ? fmt::format("{} calls", done_)
                                    : fmt::format("{}%", std::min<std::uint64_t>(100 * done_ / total_, 99));
    fmt::print(stderr, "{}: {}{}", task_, amount, terminal_ ? '\r' : '\n');
    shown_ = true;
  }

 private:
  std::string task_;
  std::uint64_t total_, done_ = 0;  // the total is 0 if it is not known yet
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
};

}  // namespace mpimux::report
