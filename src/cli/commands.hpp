// The subcommands of mpimux. Each returns the exit status.
#pragma once

#include <optional>

#include "cli/process.hpp"
#include "loader/environment.hpp"

namespace mpimux::cli {

// The choice of back end and wrappers: from options, or else from the environment.
struct Selection {
  loader::Setting back_end, wrappers;
};

enum class ListForm { table, json, names };
int list(ListForm form);

int doctor(const Selection& selection, const std::string& program);

struct MatrixOptions {
  Words back_ends;
  loader::Setting wrappers;
  std::vector<int> rank_counts{2};
  double timeout_seconds = 300;
  std::string junit_file;
  bool compare = false;
  Words command;
};
int matrix(const MatrixOptions& options);

struct TestOptions {
  Selection selection;
  int ranks = 2;
  int skip_status = -1;
  Words command;
};
int run_as_test(const TestOptions& options);

struct ReportOptions {
  std::string folder, html_file, perfetto_file, otf2_folder;
  bool json = false;
};
int show_report(const ReportOptions& options);

struct CompareOptions {
  std::string first, second, html_file;
  bool json = false;
  std::optional<double> most_percent;
};
int compare(const CompareOptions& options);

}  // namespace mpimux::cli
