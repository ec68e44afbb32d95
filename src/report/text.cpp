// The summary as text.
#include <algorithm>
#include <numeric>

#include "report/outputs.hpp"
#include "report/table.hpp"

namespace mpimux::report {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t most_rows = 10;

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

Rows pair_rows(const Recording& recording) {
  Rows rows{{"from", "to", "messages", "bytes"}};
  for (const auto& [from, to, traffic] : busiest_pairs(recording, most_rows))
    rows.push_back({fmt::to_string(from), fmt::to_string(to), fmt::to_string(traffic.messages),
                    fmt::to_string(traffic.bytes)});
  return rows;
}

std::string efficiency_text(const Recording& recording, const Summary& summary) {
  const Efficiency& efficiency = summary.efficiency;
  std::string text =
      fmt::format("\nParallel efficiency {:.0f}% = load balance {:.0f}% x communication {:.0f}%\n",
                  100 * efficiency.parallel(), 100 * efficiency.load_balance, 100 * efficiency.communication);
  if (recording.size > 1) {
    text += fmt::format("  {}: rank {} computes for {:.3f} s, and rank {} for {:.3f} s.\n",
                        efficiency.load_balance < 0.9 ? "The work is unbalanced" : "The work is balanced",
                        efficiency.busiest_rank, seconds(efficiency.most), efficiency.idlest_rank,
                        seconds(efficiency.least));
  }
  return text;
}

std::string waits_text(const Recording& recording, const Summary& summary) {
  constexpr std::size_t most_waits = 5;
  if (summary.waits.empty()) return {};
  std::string text = "\nLargest waits, over all ranks\n";
  for (std::size_t i = 0; i < std::min(summary.waits.size(), most_waits); ++i) {
    const Wait& wait = summary.waits[i];
    if (wait.time < summary.waits[0].time / 100) break;
    const char* what = wait.kind == WaitKind::late_sender     ? "a late sender"
                       : wait.kind == WaitKind::late_receiver ? "a late receiver"
                                                              : "the last to arrive";
    text +=
        fmt::format("  {} s for {} in {}, called from {}\n      {} waited for {}", time_text(wait.time), what,
                    printable(recording.functions[wait.site->function]), printable(wait.site->name()),
                    ranks_text(main_ranks(wait.by_waiting_rank)), ranks_text(main_ranks(wait.by_late_rank)));
    const std::string activity = activity_text(recording, wait.main_activity());
    text += activity.empty() ? "\n" : ", mostly " + printable(activity) + "\n";
  }
  return text;
}

}  // namespace

std::string printable(const std::string& text) {
  std::string plain;
  for (const unsigned char letter : text)
    plain += letter < 0x20 || letter == 0x7f ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
  return plain;
}

std::string ranks_text(std::vector<int> ranks) {
  constexpr std::size_t most_ranges = 6;
  std::sort(ranks.begin(), ranks.end());
  std::vector<std::string> ranges;
  std::size_t first = 0;
  for (std::size_t last = 0; first < ranks.size() && ranges.size() < most_ranges; first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(last == first ? fmt::to_string(ranks[first])
                                   : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return fmt::format("rank{} {}{}", ranks.size() == 1 ? "" : "s", fmt::join(ranges, ", "),
                     first == ranks.size() ? "" : fmt::format(" and {} more", ranks.size() - first));
}

std::string activity_text(const Recording& recording, Activity activity) {
  const auto call = [&](const Site* site) {
    return recording.functions[site->function] + " in " + site->name();
  };
  if (activity.first == nullptr) return {};
  return activity.second == nullptr
             ? "held up in " + call(activity.first)
             : fmt::format("computing between {} and {}", call(activity.first), call(activity.second));
}

std::string summary_text(const Recording& recording, const Summary& summary) {
  std::string text =
      fmt::format("{} of {} on {} rank{}, with {}\n", recording.kind, printable(recording.program),
                  recording.size, recording.size == 1 ? "" : "s", printable(recording.back_end));
  text += stops_text(recording, summary) + efficiency_text(recording, summary) +
          waits_text(recording, summary) + time_in_mpi(recording, summary);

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
         section("Busiest pairs of world ranks", pair_rows(recording), "rrrr");
}

}  // namespace mpimux::report
