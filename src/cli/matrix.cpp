// mpimux matrix
#include <cstring>
#include <fstream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/compare.hpp"
#include "cli/evidence.hpp"
#include "cli/junit.hpp"
#include "cli/probe.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "report/table.hpp"

namespace mpimux::cli {
namespace {

struct Column {
  std::string name;
  loader::Choice choice;
};

std::vector<Column> back_ends_to_run(const Words& asked) {
  std::vector<Column> columns;
  for (const auto& name : asked) columns.push_back({name, loader::choose_back_end({"-b", name})});
  if (!columns.empty()) return columns;
  for (const auto& installation : loader::all_installations()) {
    std::string fault = probe(installation).fault;
    if (fault.empty() && installation.launcher().empty()) fault = "has no launcher";
    if (fault.empty()) {
      columns.push_back({installation.name, {installation, installation.name}});
    } else {
      fmt::print("skipping {}: {} {}\n", installation.name, installation.library, fault);
    }
  }
  if (columns.empty())
    throw loader::Failure("no MPI was found to run on. Install one, or add its prefix to MPI_DLL_PATH.");
  return columns;
}

void show(std::string_view title, const std::string& text) {
  if (text.empty()) return;
  fmt::print("--- {}\n", title);
  std::fwrite(text.data(), 1, text.size(), stdout);
  if (text.back() != '\n') fmt::print("\n");
}

// Ranks print in no fixed order, so outputs are compared as sorted lines.
Words sorted_lines(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  std::sort(lines.begin(), lines.end());
  return lines;
}

std::string lines_only_in(const Words& these, const Words& those, char sign) {
  constexpr std::size_t most_shown = 20;
  Words only;
  std::set_difference(these.begin(), these.end(), those.begin(), those.end(), std::back_inserter(only));
  std::string text;
  for (std::size_t i = 0; i < std::min(only.size(), most_shown); ++i)
    text += fmt::format("{} {}\n", sign, only[i]);
  if (only.size() > most_shown)
    text += fmt::format("{} ... and {} more lines\n", sign, only.size() - most_shown);
  return text;
}

void compare_output(const std::vector<Run>& runs, int ranks) {
  const Run* first = nullptr;
  Words expected;
  bool same = true;
  for (const Run& run : runs) {
    if (run.ranks != ranks) continue;
    const Words lines = sorted_lines(run.outcome.output);
    if (first == nullptr) {
      first = &run;
      expected = lines;
    }
    same &= lines == expected;
    show(fmt::format("with -n {}, the output differs between {} (-) and {} (+)", ranks, first->back_end,
                     run.back_end),
         lines_only_in(expected, lines, '-') + lines_only_in(lines, expected, '+'));
  }
  if (same) fmt::print("with -n {}, the output is the same on every MPI\n", ranks);
}

void print_table(const std::vector<Run>& runs, const std::vector<int>& rank_counts) {
  std::vector<Words> rows{{"MPI"}};
  for (const int ranks : rank_counts) rows[0].push_back(fmt::format("-n {}", ranks));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (i % rank_counts.size() == 0) rows.push_back({runs[i].back_end});
    rows.back().push_back(fmt::format("{} ({:.1f} s)", runs[i].verdict(), runs[i].outcome.seconds));
  }
  fmt::print("\n{}\n", table_text(rows));
}

}  // namespace

int matrix(const MatrixOptions& options) {
  const std::string& program = options.command[0];
  if (find_program(program).empty() && !loader::is_executable(program))
    throw loader::Failure("there is no program \"", program, "\" to run.");
  // Opened first, so that a bad path costs no runs.
  std::ofstream junit;
  if (!options.junit_file.empty() && (junit.open(options.junit_file), !junit)) {
    throw loader::Failure("cannot write ", options.junit_file, " (from --junit): ", std::strerror(errno),
                          ".");
  }
  const auto columns = back_ends_to_run(options.back_ends);
  std::vector<Run> runs;
  std::size_t failures = 0;
  NewRecordings recordings;
  for (const Column& column : columns) {
    for (const int ranks : options.rank_counts) {
      Job job = local_job(options.command, ranks);
      const Evidence evidence(job);
      const Command command = launch_command(column.choice, options.wrappers, job);
      fmt::print("[{}/{}] {} -n {} ... ", runs.size() + 1, columns.size() * options.rank_counts.size(),
                 column.name, ranks);
      std::fflush(stdout);
      Run& run =
          runs.emplace_back(Run{column.name, ranks, run_captured(command, options.timeout_seconds), ""});
      run.doubt = evidence.doubt(column.choice.installation.library);
      if (!options.wrappers.empty()) recordings.look_after(run, column.choice.installation.library);
      const Outcome& outcome = run.outcome;
      fmt::print("{} ({:.1f} s)\n", run.verdict(), outcome.seconds);
      if (run.passed()) {
        show("warnings", run.findings_text());
        continue;
      }
      ++failures;
      if (outcome.passed()) fmt::print("mpimux: {}\n", run.doubt);
      show("standard output", outcome.output);
      show("standard error", outcome.errors);
    }
  }
  for (const int ranks : options.compare ? options.rank_counts : std::vector<int>{})
    compare_output(runs, ranks);
  print_table(runs, options.rank_counts);
  fmt::print("{} of {} runs passed\n", runs.size() - failures, runs.size());
  if (junit.is_open() && !(junit << junit_text(program, runs) << std::flush)) {
    throw loader::Failure("cannot write ", options.junit_file, " (from --junit): ", std::strerror(errno),
                          ".");
  }
  recordings.print_comparisons();
  return failures == 0 ? 0 : 1;
}

}  // namespace mpimux::cli
