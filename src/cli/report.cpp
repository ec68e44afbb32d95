// mpimux report
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "loader/failure.hpp"
#include "report/outputs.hpp"

namespace mpimux::cli {

namespace {

void show_findings(const report::Recording& recording, const ReportOptions& options) {
  if (!(options.html_file + options.perfetto_file + options.otf2_folder).empty())
    throw loader::Failure(recording.folder, " holds findings of check, which come as text or with --json.");
  for (const auto& text : recording.damage) loader::report("warning: " + text + ".");
  fmt::print("{}",
             options.json ? report::json_text(findings_json(recording)) + "\n" : findings_text(recording));
  if (std::fflush(stdout) != 0) throw loader::Failure("cannot write to standard output.");
}

}  // namespace

int show_report(const ReportOptions& options) {
  report::Recording recording(options.folder);
  if (recording.runs_in_folder > 1) {
    loader::report(fmt::format("{} holds {} runs; this is the newest, {}", options.folder,
                               recording.runs_in_folder, recording.folder));
  }
  if (recording.is_check()) {
    show_findings(recording, options);
    return 0;
  }
  if (!recording.is_trace() && !(options.perfetto_file.empty() && options.otf2_folder.empty())) {
    throw loader::Failure(
        recording.folder,
        " is a profile, which has no events for --perfetto or --otf2. Run with MPI_WRAP_DLL_NAME=trace.");
  }
  const report::Summary summary(recording);
  for (const auto& text : recording.damage) loader::report("warning: " + text + ".");
  if (options.json) {
    write_json(recording, summary, stdout);
  } else {
    fmt::print("{}", summary_text(recording, summary));
  }
  if (std::fflush(stdout) != 0) throw loader::Failure("cannot write to standard output.");
  if (!options.html_file.empty()) write_html(recording, summary, options.html_file);
  if (!options.perfetto_file.empty()) write_perfetto(recording, summary, options.perfetto_file);
  if (!options.otf2_folder.empty()) write_otf2(recording, summary, options.otf2_folder);
  return 0;
}

}  // namespace mpimux::cli
