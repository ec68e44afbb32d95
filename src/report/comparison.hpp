// Several runs of one program, side by side.
#pragma once

#include "report/summary.hpp"

namespace mpimux::report {

struct Comparison {
  struct Run {
    std::string label, folder, program, back_end;
    int size;
    double wall_seconds, mpi_seconds, parallel_efficiency;
  };
  // With a number for each run. Times are a rank's mean, so that jobs of different sizes compare.
  struct Row {
    std::string function, site;
    std::vector<double> seconds;
    std::vector<std::uint64_t> calls;

    [[nodiscard]] double spread() const;
  };

  void add(const std::string& label, const Recording& recording, const Summary& summary);

  // Those that differ most come first.
  [[nodiscard]] std::vector<Row> functions() const { return sorted(functions_); }
  [[nodiscard]] std::vector<Row> sites() const { return sorted(sites_); }
  // Of the last run's wall time over the first's.
  [[nodiscard]] double percent_slower() const;

  std::vector<Run> runs;

 private:
  using Rows = std::map<std::pair<std::string, std::string>, Row>;

  [[nodiscard]] std::vector<Row> sorted(const Rows& rows) const;

  Rows functions_, sites_;
};

std::string comparison_text(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
void write_comparison_page(const Comparison& comparison, const std::string& path);

}  // namespace mpimux::report
