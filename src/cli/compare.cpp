// mpimux compare, and the table with which `mpimux matrix` ends under a built-in wrapper.
#include "cli/compare.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "loader/failure.hpp"
#include "report/comparison.hpp"

namespace mpimux::cli {
namespace {

void add_run(report::Comparison& comparison, const std::string& label, const std::string& folder) {
  report::Recording recording(folder);
  if (recording.is_check())
    throw loader::Failure(recording.folder,
                          " holds findings of check, and no times. `mpimux report` shows them.");
  const report::Summary summary(recording);
  for (const auto& text : recording.damage) loader::report(fmt::format("warning: in {}, {}.", label, text));
  comparison.add(label, recording, summary);
}

std::set<std::string> recorded_runs() {
  std::set<std::string> folders;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(loader::output_folder(), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("mpimux-profile-") || name.starts_with("mpimux-trace-") ||
        name.starts_with("mpimux-check-"))
      folders.insert(entry.path());
  }
  return folders;
}

}  // namespace

int compare(const CompareOptions& options) {
  report::Comparison comparison;
  add_run(comparison, "A", options.first);
  add_run(comparison, "B", options.second);
  fmt::print("{}", options.json ? comparison_json(comparison) : comparison_text(comparison));
  if (std::fflush(stdout) != 0) throw loader::Failure("cannot write to standard output.");
  if (!options.html_file.empty()) write_comparison_page(comparison, options.html_file);
  if (!options.most_percent || comparison.percent_slower() <= *options.most_percent) return 0;
  loader::report(fmt::format("B takes {:.1f}% longer than A, and --fail-above allows {}%.",
                             comparison.percent_slower(), *options.most_percent));
  return 1;
}

NewRecordings::NewRecordings() : known_(recorded_runs()) {}

void NewRecordings::look_after(Run& run, const std::string& library) {
  for (const std::string& folder : recorded_runs()) {
    if (!known_.insert(folder).second) continue;
    try {
      // Another job may be writing there too.
      const report::Recording recording(folder);
      if (recording.back_end != library || recording.size != run.ranks) continue;
      if (recording.is_check()) run.findings = recording.findings;
      if (!recording.is_check() && run.passed()) by_ranks_[run.ranks].try_emplace(run.back_end, folder);
    } catch (const loader::Failure&) {
      continue;
    }
  }
}

void NewRecordings::print_comparisons() const {
  for (const auto& [ranks, folders] : by_ranks_) {
    if (folders.size() < 2) continue;
    report::Comparison comparison;
    for (const auto& [name, folder] : folders) add_run(comparison, name, folder);
    fmt::print("\nWith -n {}, {}", ranks, comparison_text(comparison));
  }
}

}  // namespace mpimux::cli
