// The summary as text.
#include <algorithm>
#include <numeric>

#include "report/outputs.hpp"
#include "report/table.hpp"

namespace mpimux::report {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t most_rows = 10;

// Names come from the program, and must not steer the terminal.
std::string printable(const std::string& text) {
  std::string plain;
  for (const unsigned char letter : text)
    plain += letter < 0x20 || letter == 0x7f ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
  return plain;
}

std::string time_text(Nanoseconds time) { return fmt::format("{:.6f}", seconds(time)); }

std::string section(std::string_view title, const Rows& rows, std::string_view right) {
  return rows.size() < 2 ? "" : fmt::format("\n{}\n{}", title, table_text(rows, right));
}

std::string stops_text(const Recording& recording, const Summary& summary) {
  constexpr std::size_t most_ranks = 32;
  if (summary.stops.empty()) return {};
  std::string text = "\nThe job did not finish. Where its ranks stood:\n";
  std::map<std::string, int> others;
  for (std::size_t i = 0; i < summary.stops.size(); ++i) {
    const Stop& stop = summary.stops[i];
    const std::string state =
        (stop.in_call ? "in " : "outside MPI, after ") + printable(recording.functions[stop.site->function]);
    if (i >= most_ranks) {
      ++others[state];
      continue;
    }
    text += fmt::format("  rank {}{} was {}, called from {}\n", stop.rank,
                        stop.thread == 0 ? "" : fmt::format(" (thread {})", stop.thread), state,
                        printable(stop.site->name()));
    for (std::size_t n = 0; n < std::min(stop.transfers.size(), most_rows); ++n)
      text += "      " + printable(stop.transfers[n]) + "\n";
    if (stop.transfers.size() > most_rows)
      text += fmt::format("      and {} more\n", stop.transfers.size() - most_rows);
  }
  for (const auto& [state, count] : others) text += fmt::format("  {} more were {}\n", count, state);
  if (const auto circle = summary.deadlock(); !circle.empty()) {
    text += fmt::format("Each of these ranks was waiting for the next, as in a deadlock: {} -> {}\n",
                        fmt::join(circle, " -> "), circle[0]);
  }
  return text;
}

std::string time_in_mpi(const Recording& recording, const Summary& summary) {
  const auto& times = summary.mpi_time;
  const auto [least, most] = std::minmax_element(times.begin(), times.end());
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
  return fmt::format(
      "\nwall time    {} s\nin MPI       {:.1f}% on average; from {} s (rank {}) to {} s (rank "
      "{})\nimbalance    {:.2f} (the most time in MPI over the mean)\n",
      time_text(summary.wall), summary.wall == 0 ? 0 : 100 * mean / static_cast<double>(summary.wall),
      time_text(*least), recording.ranks[least - times.begin()].number, time_text(*most),
      recording.ranks[most - times.begin()].number, imbalance(times));
}

Rows busiest_pairs(const Recording& recording) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, int, int>> pairs;
  for (const Rank& rank : recording.ranks) {
    for (const auto& [to, traffic] : rank.sent)
      pairs.emplace_back(traffic.bytes, traffic.messages, rank.number, to);
    std::stable_sort(pairs.begin(), pairs.end(),
                     [](auto& a, auto& b) { return std::get<0>(a) > std::get<0>(b); });
    pairs.resize(std::min(pairs.size(), most_rows));
  }
  Rows rows{{"from", "to", "messages", "bytes"}};
  for (const auto& [bytes, messages, from, to] : pairs)
    rows.push_back(
        {fmt::to_string(from), fmt::to_string(to), fmt::to_string(messages), fmt::to_string(bytes)});
  return rows;
}

}  // namespace

std::string summary_text(const Recording& recording, const Summary& summary) {
  std::string text =
      fmt::format("{} of {} on {} rank{}, with {}\n", recording.kind, printable(recording.program),
                  recording.size, recording.size == 1 ? "" : "s", printable(recording.back_end));
  text += stops_text(recording, summary) + time_in_mpi(recording, summary);

  Rows functions{{"function", "calls", "seconds", "imbalance", "bytes"}};
  for (const auto& function : summary.functions) {
    functions.push_back({printable(function.name), fmt::to_string(function.total.calls),
                         time_text(function.total.time), fmt::format("{:.2f}", imbalance(times_of(function))),
                         fmt::to_string(function.total.bytes)});
  }
  Rows sites{{"seconds", "calls", "function", "called from"}};
  for (std::size_t i = 0; i < std::min(summary.sites.size(), most_rows); ++i) {
    const auto& [site, totals] = summary.sites[i];
    sites.push_back({time_text(totals.time), fmt::to_string(totals.calls),
                     printable(recording.functions[site->function]), printable(site->name())});
  }
  Rows sizes{{"bytes", "messages"}};
  for (const auto& [bucket, count] : summary.sizes) {
    const auto [least, most] = bucket_range(bucket);
    sizes.push_back({least == most ? fmt::to_string(least) : fmt::format("{} to {}", least, most),
                     fmt::to_string(count)});
  }
  return text + section("Functions, over all ranks", functions, " rrrr") +
         (recording.is_trace() ? ""
                               : "A nonblocking or persistent receive counts the size of its buffer.\n") +
         section("Costliest call sites", sites, "rr") + section("Message sizes", sizes, "rr") +
         section("Busiest pairs of world ranks", busiest_pairs(recording), "rrrr");
}

}  // namespace mpimux::report
