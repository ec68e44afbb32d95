// Adds up a run.
#include "report/summary.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <set>

#include "report/progress.hpp"
#include "report/replay.hpp"
#include "wrappers/wait_graph.hpp"

namespace mpimux::report {
namespace {

using format::Type;

class TraceTotals {
 public:
  TraceTotals(const Recording& recording, Rank& rank)
      : recording_(recording), rank_(rank), by_site_(recording.sites.size()) {}

  void add_outermost(const Call& call) {
    add(call);
    last_time = std::max(last_time, call.end);
    const std::string& function = recording_.functions[call.site->function];
    const bool is_boundary = format::outside_wall_time(function);
    if (function == "MPI_Finalize" || function == "MPI_Session_finalize") {
      finalize_start_ = call.start;
      finalized_ = call.finished;
      after_finalize_ = 0;
    } else if (init_end_ < 0 && is_boundary) {
      init_end_ = call.end;
    }
    if (!is_boundary && init_end_ < 0) {
      before_init_ += call.busy;
    } else if (!is_boundary && finalize_start_ >= 0) {
      after_finalize_ += call.busy;
    }
    if (call.finished) last_site_ = call.site;
    // MPICH 4.0 can return from MPI_Abort. What the thread does until it is killed would hide the cause.
    if (aborted_threads_.contains(call.thread)) return;
    const bool aborted = aborts(call);
    if (aborted) aborted_threads_.insert(call.thread);
    if (aborted || !call.finished) unfinished_.push_back(call);
  }

  void finish(const std::vector<Transfer>& under_way, std::vector<Stop>& stops) {
    rank_.wall = std::max<Nanoseconds>(
        (finalize_start_ < 0 ? last_time : finalize_start_) - std::max<Nanoseconds>(init_end_, 0), 0);
    rank_.outside = (init_end_ < 0 ? 0 : before_init_) + after_finalize_;
    for (const Site& site : recording_.sites) {
      if (by_site_[site.index].calls != 0 || by_site_[site.index].bytes != 0)
        rank_.by_site[&site] += by_site_[site.index];
    }
    for (const Call& call : unfinished_) stops.push_back(stop_in(call, under_way));
    if (unfinished_.empty() && !finalized_ && last_site_ != nullptr) {
      Stop& stop = stops.emplace_back(Stop{rank_.number, 0, false, last_site_, {}, {}});
      for (const Transfer& transfer : under_way) stop.transfers.push_back(transfer.text());
    }
  }

  Nanoseconds last_time = 0;

 private:
  [[nodiscard]] bool aborts(const Call& call) const {
    return (call.error == 0 && recording_.functions[call.site->function] == "MPI_Abort") ||
           std::ranges::any_of(call.nested, [&](const Call& inner) { return aborts(inner); });
  }

  void add(const Call& call) {
    for (const Tally& tally : call.tallies) by_site_[tally.site->index] += {tally.calls, tally.time, 0};
    if (call.tallies.empty()) by_site_[call.site->index] += {1, call.busy, 0};
    for (const Transfer& transfer : call.transfers) {
      if (!transfer.counts() || !call.finished) continue;
      by_site_[transfer.origin->index].bytes += transfer.bytes;
      if ((transfer.type != Type::send && transfer.type != Type::put) || transfer.local_peer < 0) continue;
      ++rank_.sizes[format::size_bucket(transfer.bytes)];
      if (transfer.peer < 0) continue;
      rank_.sent[transfer.peer] += {1, transfer.bytes};
    }
    // A call from a callback counts under its own site only.
    for (const Call& inner : call.nested) {
      by_site_[call.site->index].time -= inner.busy;
      add(inner);
    }
  }

  // A wait does not record which requests it was given, so all that are under way are shown.
  [[nodiscard]] Stop stop_in(const Call& call, const std::vector<Transfer>& under_way) const {
    Stop stop{rank_.number, call.thread, true, call.site, {}, {}};
    const std::string& function = recording_.functions[call.site->function];
    for (const Transfer& transfer :
         function.starts_with("MPI_Wait") || function.starts_with("MPI_Test") ? under_way : call.transfers) {
      stop.transfers.push_back(transfer.text());
      const bool with_one_peer =
          transfer.type == Type::send || transfer.type == Type::receive || transfer.type == Type::probe;
      if (with_one_peer && transfer.peer >= 0) stop.waits_for.push_back(transfer.peer);
    }
    if (aborts(call)) stop.waits_for.clear();
    return stop;
  }

  const Recording& recording_;
  Rank& rank_;
  std::vector<Totals> by_site_;
  Nanoseconds init_end_ = -1, finalize_start_ = -1;
  Nanoseconds before_init_ = 0, after_finalize_ = 0;  // in calls
  bool finalized_ = false;
  const Site* last_site_ = nullptr;
  std::vector<Call> unfinished_;
  std::set<int> aborted_threads_;
};

struct RankInReplay {
  RankInReplay(Recording& recording, Rank& its_rank)
      : rank(its_rank), replay(recording, rank), totals(recording, rank), call(replay.next()) {}

  Rank& rank;
  Replay replay;
  TraceTotals totals;
  const Call* call;
};

// All ranks go forward together, so that only the messages that are under way have to be kept.
void add_up_trace(Recording& recording, Summary& summary) {
  Progress progress("reading the trace", 0);
  std::deque<RankInReplay> ranks;
  const auto later = [&](std::size_t a, std::size_t b) { return ends_later(*ranks[a].call, *ranks[b].call); };
  std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(later)> waiting(later);
  for (Rank& rank : recording.ranks) {
    summary.calls_by_thread.emplace_back(rank.event_files.size());
    if (ranks.emplace_back(recording, rank).call != nullptr) waiting.push(ranks.size() - 1);
  }
  WaitFinder waits(recording);
  while (!waiting.empty()) {
    const std::size_t place = waiting.top();
    waiting.pop();
    auto& [rank, replay, totals, call] = ranks[place];
    totals.add_outermost(*call);
    waits.add(rank, *call);
    ++summary.calls_by_thread[place][call->thread];
    ++summary.outer_calls;
    progress.step();
    if ((call = replay.next()) != nullptr) waiting.push(place);
  }
  for (RankInReplay& each : ranks) {
    each.totals.finish(each.replay.under_way(), summary.stops);
    summary.span = std::max(summary.span, each.totals.last_time);
  }
  summary.waits = waits.finish();
  if (waits.stopped_at >= 0)
    recording.note_damage(
        fmt::format("the waits are those of the first {:.3f} s, where the first events are missing",
                    seconds(waits.stopped_at)));
}

// Several threads may be in MPI for longer than the wall time. Such a rank counts as having no time outside.
Efficiency efficiency_of(const Recording& recording, const Summary& summary) {
  std::vector<Nanoseconds> outside;
  std::vector<int> numbers;
  for (std::size_t i = 0; i < recording.ranks.size(); ++i) {
    if (recording.ranks[i].wall == 0) continue;
    outside.push_back(std::max<Nanoseconds>(recording.ranks[i].wall - summary.mpi_time[i], 0));
    numbers.push_back(recording.ranks[i].number);
  }
  if (outside.empty()) return {};
  const auto [least, most] = std::minmax_element(outside.begin(), outside.end());
  return {1 / imbalance(outside),
          static_cast<double>(*most) / static_cast<double>(summary.wall),
          numbers[most - outside.begin()],
          numbers[least - outside.begin()],
          *most,
          *least};
}

}  // namespace

Summary::Summary(Recording& recording) : mpi_time(recording.ranks.size()) {
  if (recording.is_trace()) add_up_trace(recording, *this);
  for (const auto& name : recording.functions) {
    functions.push_back(
        {name, {}, std::vector<Totals>(recording.ranks.size()), !format::outside_wall_time(name)});
  }
  std::vector<Totals> by_site(recording.sites.size());
  for (std::size_t i = 0; i < recording.ranks.size(); ++i) {
    const Rank& rank = recording.ranks[i];
    for (const auto& [site, totals] : rank.by_site) {
      FunctionSummary& function = functions[site->function];
      function.total += totals;
      function.by_rank[i] += totals;
      if (function.in_wall_time) by_site[site->index] += totals;
      if (function.in_wall_time) mpi_time[i] += totals.time;
    }
    mpi_time[i] -= std::min(rank.outside, mpi_time[i]);
    for (const auto& [bucket, count] : rank.sizes) sizes[bucket] += count;
    wall = std::max(wall, rank.wall);
  }
  efficiency = efficiency_of(recording, *this);
  for (const Site& site : recording.sites) {
    if (by_site[site.index].calls != 0) sites.emplace_back(&site, by_site[site.index]);
  }
  std::erase_if(functions, [](auto& function) { return function.total.calls == 0; });
  std::stable_sort(functions.begin(), functions.end(), [](auto& a, auto& b) {
    return std::pair(a.in_wall_time, a.total.time) > std::pair(b.in_wall_time, b.total.time);
  });
  std::stable_sort(sites.begin(), sites.end(),
                   [](auto& a, auto& b) { return a.second.time > b.second.time; });
}

std::vector<int> Summary::deadlock() const {
  WaitGraph graph(stops.empty() ? 0 : std::ranges::max(stops, {}, &Stop::rank).rank + 1);
  for (const Stop& stop : stops) {
    const int other = stop.waits_for.empty() ? -1 : stop.waits_for[0];
    if (other >= 0 && other < graph.size()) graph.add_wait(stop.rank, other);
  }
  const auto cycles = graph.cycles(graph.deadlocked());
  return cycles.empty() ? std::vector<int>{} : cycles[0];
}

std::vector<Pair> busiest_pairs(const Recording& recording, std::size_t most) {
  std::vector<Pair> pairs;
  for (const Rank& rank : recording.ranks) {
    for (const auto& [to, traffic] : rank.sent) pairs.push_back({rank.number, to, traffic});
    std::stable_sort(pairs.begin(), pairs.end(),
                     [](auto& a, auto& b) { return a.traffic.bytes > b.traffic.bytes; });
    pairs.resize(std::min(pairs.size(), most));
  }
  return pairs;
}

double imbalance(const std::vector<Nanoseconds>& times) {
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  return total <= 0 ? 1
                    : static_cast<double>(*std::max_element(times.begin(), times.end())) *
                          static_cast<double>(times.size()) / total;
}

std::vector<Nanoseconds> times_of(const FunctionSummary& function) {
  std::vector<Nanoseconds> times;
  times.reserve(function.by_rank.size());
  for (const Totals& totals : function.by_rank) times.push_back(totals.time);
  return times;
}

std::pair<std::uint64_t, std::uint64_t> bucket_range(int bucket) {
  const std::uint64_t least = bucket == 0 ? 0 : std::uint64_t{1} << (bucket - 1);
  return {least, bucket == 0 ? 0 : 2 * least - 1};
}

}  // namespace mpimux::report
