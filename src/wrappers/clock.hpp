// The processor's tick counter, and its relation to rank 0's clock.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "common/simulation.hpp"

namespace mpimux::record {

inline std::uint64_t ticks() {
#ifdef MPIMUX_SIMULATED
  // It has to advance for its rate to be known.
  static std::uint64_t last = 0;
  return last = std::max(last, simulation()->nanoseconds()) + 1;
#elif defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t now = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(now));
  return now;
#else
  return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
}

struct Instant {
  std::uint64_t ticks = 0;
  std::int64_t nanoseconds = 0;

  static Instant now();
};

// What to add to this rank's nanoseconds to get rank 0's. Collective; it takes log2(ranks) rounds.
std::int64_t offset_from_rank_zero(MPI_Comm comm);

// For when ranks cannot ask each other: what to add to get the time of day.
std::int64_t offset_from_calendar();

}  // namespace mpimux::record
