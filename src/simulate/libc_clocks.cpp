// Clocks and sleeps in simulated time.
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <ctime>

#include "simulate/libc.hpp"
#include "simulate/simgrid.hpp"

namespace mpimux::simulate {
namespace {

constexpr std::int64_t second = 1'000'000'000;

// SimGrid's MPI_Wtime first accounts for the rank's computing, and lets a little time pass for a loop that
// waits.
std::int64_t simulated_nanoseconds(const Rank& rank) {
  const Pause pause(rank);
  return std::llround(simgrid->quiet.Wtime() * 1e9);
}

void sleep_for(const Rank& rank, std::int64_t nanoseconds) {
  if (nanoseconds <= 0) return;
  const Pause pause(rank);
  const timespec length{nanoseconds / second, nanoseconds % second};
  rank.is_within_mpi() ? static_cast<void>(simgrid->sleep_within_mpi(&length, nullptr))
                       : simgrid->sleep(static_cast<double>(nanoseconds) / 1e9);
}

std::int64_t nanoseconds_in(const timespec& time) { return time.tv_sec * second + time.tv_nsec; }

}  // namespace

std::uint64_t nanoseconds_for_wrappers() {
  static const auto account_for_computing = simgrid->find<unsigned long long (*)()>("smpi_rastro_timestamp");
  if (const Rank* rank = current_rank(); rank != nullptr && rank->is_within_mpi()) {
    const Pause pause(*rank);
    account_for_computing();
  }
  return std::llround(simgrid->clock() * 1e9);
}

// The calendar goes on from the real start. A rank never shares its processor, so its time there is all its
// time.
MPIMUX_IN_PLACE_OF(clock_gettime, int, clockid_t clock, timespec* time) {
  const Rank* rank = current_rank();
  if (rank == nullptr) return MPIMUX_REAL(clock_gettime)(clock, time);
  static const std::int64_t start = [] {
    timespec now{};
    MPIMUX_REAL(clock_gettime)(CLOCK_REALTIME, &now);
    return now.tv_sec * second;
  }();
  const bool is_calendar = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  const bool is_processors = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  // Programs take a monotonic clock's 0 for "not yet read".
  const std::int64_t now = simulated_nanoseconds(*rank) + (is_calendar ? start : is_processors ? 0 : second);
  *time = {now / second, now % second};
  return 0;
}

MPIMUX_IN_PLACE_OF(timespec_get, int, timespec* time, int base) {
  return base == TIME_UTC && own_clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

MPIMUX_IN_PLACE_OF(gettimeofday, int, timeval* time, void* zone) {
  const int result = MPIMUX_REAL(gettimeofday)(time, zone);
  timespec now{};
  if (time != nullptr && own_clock_gettime(CLOCK_REALTIME, &now) == 0)
    *time = {now.tv_sec, now.tv_nsec / 1000};
  return result;
}

MPIMUX_IN_PLACE_OF(time, std::time_t, std::time_t* copy) {
  timespec now{};
  own_clock_gettime(CLOCK_REALTIME, &now);
  return copy == nullptr ? now.tv_sec : *copy = now.tv_sec;
}

MPIMUX_IN_PLACE_OF(clock, std::clock_t) {
  timespec now{};
  own_clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return nanoseconds_in(now) / (second / CLOCKS_PER_SEC);
}

// Fortran's cpu_time reads it.
MPIMUX_IN_PLACE_OF(getrusage, int, int who, rusage* usage) {
  const int result = MPIMUX_REAL(getrusage)(who, usage);
  const Rank* rank = current_rank();
  if (result != 0 || rank == nullptr || who == RUSAGE_CHILDREN) return result;
  const std::int64_t now = simulated_nanoseconds(*rank);
  usage->ru_utime = {now / second, now % second / 1000};
  usage->ru_stime = {};
  return 0;
}

MPIMUX_IN_PLACE_OF(clock_nanosleep, int, clockid_t clock, int flags, const timespec* time, timespec* left) {
  const Rank* rank = current_rank();
  if (rank == nullptr) return MPIMUX_REAL(clock_nanosleep)(clock, flags, time, left);
  if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= second) return EINVAL;
  timespec from{};
  if (flags == TIMER_ABSTIME) own_clock_gettime(clock, &from);
  sleep_for(*rank, nanoseconds_in(*time) - nanoseconds_in(from));
  return 0;
}

MPIMUX_IN_PLACE_OF(nanosleep, int, const timespec* time, timespec* left) {
  const int error = own_clock_nanosleep(CLOCK_REALTIME, 0, time, left);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

MPIMUX_IN_PLACE_OF(usleep, int, useconds_t microseconds) {
  const timespec time{microseconds / 1'000'000, microseconds % 1'000'000 * 1000L};
  return own_nanosleep(&time, nullptr);
}

MPIMUX_IN_PLACE_OF(sleep, unsigned, unsigned seconds) {
  timespec time{seconds, 0};
  return own_nanosleep(&time, &time) == 0 ? 0 : time.tv_sec;
}

}  // namespace mpimux::simulate
