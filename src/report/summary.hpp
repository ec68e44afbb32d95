// The numbers of a run, the same for a profile and a trace.
#pragma once

#include "report/waits.hpp"

namespace mpimux::report {

// Where a thread stood when its job ended without MPI_Finalize.
struct Stop {
  int rank = 0, thread = 0;
  bool in_call = false;
  const Site* site = nullptr;  // of the call that it was in, or else of its last
  std::vector<std::string> transfers;
  std::vector<int> waits_for;
};

struct FunctionSummary {
  std::string name;
  Totals total;
  std::vector<Totals> by_rank;  // in the order of Recording::ranks
  bool in_wall_time = true;
};

// With u each rank's time outside MPI, and T the wall time.
struct Efficiency {
  double load_balance = 1;   // mean(u) / max(u)
  double communication = 1;  // max(u) / T
  int busiest_rank = 0, idlest_rank = 0;
  Nanoseconds most = 0, least = 0;  // of u

  [[nodiscard]] double parallel() const { return load_balance * communication; }
};

struct Summary {
  // Replays a trace, and fills in its ranks' totals.
  explicit Summary(Recording& recording);

  // The ranks of a circle in which each waits for the next, or none.
  [[nodiscard]] std::vector<int> deadlock() const;

  std::vector<FunctionSummary> functions;             // costliest first
  std::vector<std::pair<const Site*, Totals>> sites;  // costliest first
  std::vector<Nanoseconds> mpi_time;                  // by rank, as above
  std::map<int, std::uint64_t> sizes;
  Nanoseconds wall = 0;
  Nanoseconds span = 0;  // of a trace, to its last event
  std::uint64_t outer_calls = 0;
  std::vector<std::vector<std::uint64_t>> calls_by_thread;  // of a trace, by rank
  std::vector<Stop> stops;
  Efficiency efficiency;
  std::vector<Wait> waits;  // of a trace, the longest first
};

struct Pair {
  int from, to;
  Traffic traffic;
};
// By their bytes.
std::vector<Pair> busiest_pairs(const Recording& recording, std::size_t most);

// The slowest rank's time over the mean: 1 when all are equal.
double imbalance(const std::vector<Nanoseconds>& times);
std::vector<Nanoseconds> times_of(const FunctionSummary& function);

// The least and the most bytes of a bucket of message sizes.
std::pair<std::uint64_t, std::uint64_t> bucket_range(int bucket);

inline double seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }

}  // namespace mpimux::report
