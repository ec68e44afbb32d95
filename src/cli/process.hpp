// Starts other programs.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace mpimux::cli {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

struct Command {
  Words words;
  Variables variables;  // on top of this process's own
};

struct Outcome {
  int status = 0;  // as a shell reports it: 128 + N for signal N
  bool timed_out = false;
  double seconds = 0;
  std::string output, errors;  // each cut in the middle if it is over 16 MiB

  [[nodiscard]] bool passed() const { return status == 0 && !timed_out; }
  // "passed", "exit 3" or "timed out"
  [[nodiscard]] std::string verdict() const;
};

// Becomes the command, so that input, signals and the exit status need no relaying.
[[noreturn]] void replace_process(const Command& command);

// Thrown when a signal has ended a run, so that temporary files go too.
struct Interrupted {
  int signal;
};

// Runs it on this process's own streams, passes signals on, and returns its status as in Outcome.
int run_attached(const Command& command);

// Runs it without input, and leaves none of its processes behind, even if this one is interrupted.
Outcome run_captured(const Command& command, double timeout_seconds);

// The path that a shell would run for this word, or empty.
std::string find_program(const std::string& word);

// Paths in this installation.
std::string own_program();
std::string own_library(const std::string& relative_path);

}  // namespace mpimux::cli
