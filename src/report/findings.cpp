// The findings of a run under `check`.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "report/outputs.hpp"

namespace mpimux::report {

std::string findings_text(const Recording& recording) {
  std::string text;
  for (const format::Finding& finding : recording.findings) {
    std::istringstream lines(finding.lines());
    for (std::string line; std::getline(lines, line);) text += printable(line) + "\n";
    text += finding.count > 1 ? fmt::format("  Seen {} times.\n\n", finding.count) : "\n";
  }
  return fmt::format("{}{} on {} rank{} with {}: {}\n", text, printable(recording.program), recording.size,
                     recording.size == 1 ? "" : "s", printable(recording.back_end),
                     summary_of(recording.findings));
}

nlohmann::ordered_json findings_json(const Recording& recording) {
  using Json = nlohmann::ordered_json;
  Json findings = Json::array();
  for (const format::Finding& finding : recording.findings) {
    Json calls = Json::array();
    for (const auto& [rank, function, site, remark] : finding.calls)
      calls.push_back({{"rank", rank}, {"function", function}, {"site", site}, {"remark", remark}});
    findings.push_back({{"severity", finding.severity},
                        {"kind", finding.kind},
                        {"text", finding.text},
                        {"rule", finding.rule},
                        {"count", finding.count},
                        {"calls", calls}});
  }
  return {{"format", recording.version},  {"kind", recording.kind},         {"folder", recording.folder},
          {"program", recording.program}, {"back_end", recording.back_end}, {"size", recording.size},
          {"findings", findings},         {"damage", recording.damage}};
}

}  // namespace mpimux::report
