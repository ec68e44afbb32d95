// The results of `mpimux matrix`, and their JUnit form.
#pragma once

#include "cli/process.hpp"

namespace mpimux::cli {

struct Run {
  std::string back_end;
  int ranks = 0;
  Outcome outcome;
};

// Valid XML, whatever bytes the runs printed: those that XML cannot hold appear as \xNN.
std::string junit_text(const std::string& program, const std::vector<Run>& runs);

}  // namespace mpimux::cli
