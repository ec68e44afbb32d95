// The results of `mpimux matrix`, and their JUnit form.
#pragma once

#include "cli/process.hpp"
#include "wrappers/finding.hpp"

namespace mpimux::cli {

struct Run {
  std::string back_end;
  int ranks = 0;
  Outcome outcome;
  std::string doubt;  // why the back end cannot be said to have served it; empty if it has
  std::vector<format::Finding> findings{};

  [[nodiscard]] bool passed() const { return outcome.passed() && doubt.empty(); }
  [[nodiscard]] std::string verdict() const {
    if (!outcome.passed() && first_error() != nullptr) return "check: " + first_error()->kind;
    return outcome.passed() && !passed() ? "not served" : outcome.verdict();
  }
  [[nodiscard]] const format::Finding* first_error() const {
    const auto found = std::ranges::find_if(findings, &format::Finding::is_error);
    return found == findings.end() ? nullptr : &*found;
  }
  [[nodiscard]] std::string findings_text() const {
    std::string text;
    for (const format::Finding& finding : findings) text += finding.lines();
    return text;
  }
};

// Valid XML, whatever bytes the runs printed: those that XML cannot hold appear as \xNN. Of each stream it
// has the first and the last 512 KiB, since libxml2 refuses a text of 10 MB.
std::string junit_text(const std::string& program, const std::vector<Run>& runs);

}  // namespace mpimux::cli
