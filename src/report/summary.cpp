// Adds up a run.
#include "report/summary.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "report/progress.hpp"
#include "report/replay.hpp"

namespace mpimux::report {
namespace {

using format::Type;

class TraceTotals {
 public:
  TraceTotals(const Recording& recording, Rank& rank)
      : recording_(recording), rank_(rank), by_site_(recording.sites.size()) {}

  void add_outermost(const Call& call) {
    add(call);
    by_site_[call.site->index].time += call.end - call.start;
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
      before_init_ += call.end - call.start;
    } else if (!is_boundary && finalize_start_ >= 0) {
      after_finalize_ += call.end - call.start;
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
      if (by_site_[site.index].calls != 0) rank_.by_site[&site] = by_site_[site.index];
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
    ++by_site_[call.site->index].calls;
    for (const Transfer& transfer : call.transfers) {
      if (!transfer.counts() || !call.finished) continue;
      by_site_[transfer.origin->index].bytes += transfer.bytes;
      if ((transfer.type != Type::send && transfer.type != Type::put) || transfer.local_peer < 0) continue;
      ++rank_.sizes[format::size_bucket(transfer.bytes)];
      if (transfer.peer < 0) continue;
      Traffic& traffic = rank_.sent[transfer.peer];
      traffic = {traffic.messages + 1, traffic.bytes + transfer.bytes};
    }
    for (const Call& inner : call.nested) add(inner);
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

void add_up_trace(Recording& recording, Summary& summary) {
  Progress progress("reading the trace", 0);
  for (Rank& rank : recording.ranks) {
    TraceTotals totals(recording, rank);
    auto& calls = summary.calls_by_thread.emplace_back(rank.event_files.size());
    const auto under_way = replay(recording, rank, [&](const Call& call) {
      totals.add_outermost(call);
      ++calls[call.thread];
      ++summary.outer_calls;
      progress.step();
    });
    totals.finish(under_way, summary.stops);
    summary.span = std::max(summary.span, totals.last_time);
  }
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
  std::map<int, int> next;
  for (const Stop& stop : stops) {
    if (!stop.waits_for.empty()) next.emplace(stop.rank, stop.waits_for[0]);
  }
  std::set<int> seen;
  for (const auto& start : next) {
    std::vector<int> path;
    int rank = start.first;
    for (; next.contains(rank) && seen.insert(rank).second; rank = next[rank]) path.push_back(rank);
    if (const auto again = std::find(path.begin(), path.end(), rank); again != path.end())
      return {again, path.end()};
  }
  return {};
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
