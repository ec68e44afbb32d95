// A finding of `check`, in words. The wrapper prints it, and `mpimux report` prints it again.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mpimux::format {

struct Finding {
  struct Call {
    int rank = 0;
    std::string function, site, remark;
  };

  std::string severity;  // "error" or "warning"
  std::string kind, text, rule;
  std::vector<Call> calls;
  std::uint64_t count = 1;

  [[nodiscard]] bool is_error() const { return severity == "error"; }

  [[nodiscard]] std::string lines() const {
    std::string all = "mpimux check: " + severity + ": " + text + " [" + kind + "]\n";
    for (const Call& call : calls) {
      all += "  rank " + std::to_string(call.rank) + ": " + call.function + " in " + call.site +
             (call.remark.empty() ? "" : ": " + call.remark) + "\n";
    }
    return all + "  Rule: " + rule + "\n";
  }
};

// "2 errors and 1 warning, seen 40 times in all"
inline std::string summary_of(const std::vector<Finding>& findings) {
  if (findings.empty()) return "no findings";
  std::uint64_t errors = 0;
  std::uint64_t cases = 0;
  for (const Finding& finding : findings) {
    errors += finding.is_error() ? 1 : 0;
    cases += finding.count;
  }
  const auto counted = [](std::uint64_t count, const std::string& noun) {
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
  };
  return counted(errors, "error") + " and " + counted(findings.size() - errors, "warning") +
         (cases == findings.size() ? "" : ", seen " + counted(cases, "time") + " in all");
}

}  // namespace mpimux::format
