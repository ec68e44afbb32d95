// Sets runs side by side, as text, JSON or a page.
#include "report/comparison.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "report/outputs.hpp"
#include "report/table.hpp"

namespace mpimux::report {
namespace {

using Json = nlohmann::ordered_json;
using Cells = std::vector<std::vector<std::string>>;

std::string time_text(double time) { return fmt::format("{:.6f}", time); }

// Two runs get their difference. Of more, the reader wants to know the fastest.
std::string verdict(const Comparison& comparison, const std::vector<double>& seconds) {
  if (seconds.size() == 2) return fmt::format("{:+.6f}", seconds[1] - seconds[0]);
  return comparison.runs[std::min_element(seconds.begin(), seconds.end()) - seconds.begin()].label;
}

std::vector<std::string> row_of(const Comparison& comparison, std::string name,
                                const std::vector<double>& seconds) {
  std::vector<std::string> cells{std::move(name)};
  for (const double time : seconds) cells.push_back(time_text(time));
  cells.push_back(verdict(comparison, seconds));
  return cells;
}

Cells headings(const Comparison& comparison, const char* first) {
  Cells cells{{first}};
  for (const auto& run : comparison.runs) cells[0].push_back(run.label);
  cells[0].emplace_back(comparison.runs.size() == 2 ? "change" : "fastest");
  return cells;
}

Cells overview(const Comparison& comparison) {
  std::vector<double> wall;
  std::vector<double> in_mpi;
  std::vector<std::string> efficiency{"parallel efficiency"};
  for (const auto& run : comparison.runs) {
    wall.push_back(run.wall_seconds);
    in_mpi.push_back(run.mpi_seconds);
    efficiency.push_back(fmt::format("{:.1f}%", 100 * run.parallel_efficiency));
  }
  Cells cells = headings(comparison, "seconds");
  cells.insert(cells.end(),
               {row_of(comparison, "wall time", wall), row_of(comparison, "in MPI", in_mpi), efficiency});
  return cells;
}

Cells table_of(const Comparison& comparison, const char* first, const std::vector<Comparison::Row>& rows,
               std::size_t most) {
  Cells cells = headings(comparison, first);
  for (std::size_t i = 0; i < std::min(rows.size(), most); ++i) {
    const auto& row = rows[i];
    cells.push_back(
        row_of(comparison, row.site.empty() ? row.function : row.function + " in " + row.site, row.seconds));
  }
  return cells;
}

std::string headline(const Comparison& comparison) {
  auto runs = comparison.runs;
  std::stable_sort(runs.begin(), runs.end(),
                   [](auto& a, auto& b) { return a.wall_seconds < b.wall_seconds; });
  return fmt::format("{} is {}: {} takes {:.1f}% longer.", runs[0].label,
                     runs.size() == 2 ? "faster" : "fastest", runs.back().label,
                     100 * (runs.back().wall_seconds / std::max(runs[0].wall_seconds, 1e-9) - 1));
}

std::string description(const Comparison::Run& run) {
  return fmt::format("{}: {} on {} rank{} with {}, in {}", run.label, run.program, run.size,
                     run.size == 1 ? "" : "s", run.back_end, run.folder);
}

constexpr const char* of_functions = "Seconds in each function, for a rank on average";
constexpr const char* of_sites = "The same for call sites";

}  // namespace

double Comparison::Row::spread() const {
  const auto [least, most] = std::minmax_element(seconds.begin(), seconds.end());
  return *most - *least;
}

void Comparison::add(const std::string& label, const Recording& recording, const Summary& summary) {
  const auto ranks = static_cast<double>(recording.ranks.size());
  const auto add_to = [&](Rows& rows, const std::string& function, const std::string& site,
                          const Totals& totals) {
    Row& row = rows.try_emplace({function, site}, Row{function, site, {}, {}}).first->second;
    row.seconds.resize(runs.size() + 1);
    row.calls.resize(runs.size() + 1);
    row.seconds.back() += seconds(totals.time) / ranks;
    row.calls.back() += totals.calls;
  };
  for (const FunctionSummary& function : summary.functions) {
    if (function.in_wall_time) add_to(functions_, function.name, "", function.total);
  }
  for (const auto& [site, totals] : summary.sites)
    add_to(sites_, recording.functions[site->function], site->name(), totals);
  const Nanoseconds in_mpi =
      std::accumulate(summary.mpi_time.begin(), summary.mpi_time.end(), Nanoseconds{0});
  runs.push_back({label, recording.folder, recording.program, recording.back_end, recording.size,
                  seconds(summary.wall), seconds(in_mpi) / ranks, summary.efficiency.parallel()});
}

std::vector<Comparison::Row> Comparison::sorted(const Rows& rows) const {
  std::vector<Row> all;
  for (const auto& [key, row] : rows) {
    all.push_back(row);
    all.back().seconds.resize(runs.size());
    all.back().calls.resize(runs.size());
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Row& a, const Row& b) { return a.spread() > b.spread(); });
  return all;
}

double Comparison::percent_slower() const {
  return 100 * (runs.back().wall_seconds / std::max(runs.front().wall_seconds, 1e-9) - 1);
}

std::string comparison_text(const Comparison& comparison) {
  constexpr std::size_t most_rows = 10;
  const std::string right = " " + std::string(comparison.runs.size() + 1, 'r');
  const auto shown = [&](Cells cells) {
    for (auto& row : cells) std::ranges::transform(row, row.begin(), printable);
    return table_text(cells, right);
  };
  std::string text = printable(headline(comparison)) + "\n";
  for (const auto& run : comparison.runs) text += "  " + printable(description(run)) + "\n";
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", text, shown(overview(comparison)), of_functions,
                     shown(table_of(comparison, "function", comparison.functions(), most_rows)), of_sites,
                     shown(table_of(comparison, "call", comparison.sites(), most_rows)));
}

std::string comparison_json(const Comparison& comparison) {
  Json json{{"percent_slower", comparison.percent_slower()},
            {"runs", Json::array()},
            {"functions", Json::array()},
            {"sites", Json::array()}};
  for (const auto& run : comparison.runs) {
    json["runs"].push_back({{"folder", run.folder},
                            {"program", run.program},
                            {"back_end", run.back_end},
                            {"size", run.size},
                            {"wall_seconds", run.wall_seconds},
                            {"mpi_seconds", run.mpi_seconds},
                            {"parallel_efficiency", run.parallel_efficiency}});
  }
  for (const auto& row : comparison.functions())
    json["functions"].push_back({{"name", row.function}, {"seconds", row.seconds}, {"calls", row.calls}});
  for (const auto& row : comparison.sites())
    json["sites"].push_back({{"function", row.function},
                             {"called_from", row.site},
                             {"seconds", row.seconds},
                             {"calls", row.calls}});
  return json_text(json) + "\n";
}

void write_comparison_page(const Comparison& comparison, const std::string& path) {
  constexpr std::size_t most_rows = 1000;
  Json runs = Json::array();
  for (const auto& run : comparison.runs) runs.push_back(description(run));
  const Json tables{
      {{"title", "The whole run"}, {"rows", overview(comparison)}},
      {{"title", of_functions},
       {"rows", table_of(comparison, "function", comparison.functions(), most_rows)}},
      {{"title", of_sites}, {"rows", table_of(comparison, "call", comparison.sites(), most_rows)}}};
  write_page(path, Page::comparison,
             {{"headline", headline(comparison)}, {"runs", runs}, {"tables", tables}});
}

}  // namespace mpimux::report
