// Reads and aligns clocks.
#include "wrappers/clock.hpp"

#include <array>
#include <cstdlib>
#include <ctime>
#include <limits>

#include "common/internal_calls.hpp"
#include "common/simulation.hpp"

namespace mpimux::record {
namespace {

constexpr int exchanges = 8;

std::int64_t nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

void answer(MPI_Comm comm, int child, std::int64_t offset) {
  for (int i = 0; i < exchanges; ++i) {
    internal_calls.Recv(nullptr, 0, MPI_BYTE, child, 0, comm, MPI_STATUS_IGNORE);
    const std::array answer{nanoseconds(), offset};
    internal_calls.Send(answer.data(), 2, MPI_INT64_T, child, 0, comm);
  }
}

// The parent read its clock between our two readings, which bounds the difference on both sides.
std::int64_t ask(MPI_Comm comm, int parent) {
  auto least = std::numeric_limits<std::int64_t>::min();
  auto most = std::numeric_limits<std::int64_t>::max();
  std::array<std::int64_t, 2> answer{};
  for (int i = 0; i < exchanges; ++i) {
    const std::int64_t before = nanoseconds();
    internal_calls.Send(nullptr, 0, MPI_BYTE, parent, 0, comm);
    internal_calls.Recv(answer.data(), 2, MPI_INT64_T, parent, 0, comm, MPI_STATUS_IGNORE);
    least = std::max(least, answer[0] - nanoseconds());
    most = std::min(most, answer[0] - before);
  }
  // Ranks on one machine share a clock, and then no estimate beats zero.
  return answer[1] + (least <= 0 && most >= 0 ? 0 : least + (most - least) / 2);
}

}  // namespace

Instant Instant::now() {
  if (simulation() != nullptr) {
    const std::uint64_t now = record::ticks();
    return {now, static_cast<std::int64_t>(now)};
  }
  // Of a few tries, the one that was least interrupted.
  Instant best;
  auto shortest = std::numeric_limits<std::uint64_t>::max();
  for (int i = 0; i < 3; ++i) {
    const std::uint64_t before = record::ticks();
    const std::int64_t time = record::nanoseconds();
    const std::uint64_t taken = record::ticks() - before;
    if (taken < shortest) best = {before + taken / 2, time};
    shortest = std::min(shortest, taken);
  }
  return best;
}

std::int64_t offset_from_rank_zero(MPI_Comm comm) {
  if (simulation() != nullptr) return 0;
  int rank = 0;
  int size = 1;
  internal_calls.Comm_rank(comm, &rank);
  internal_calls.Comm_size(comm, &size);
  std::int64_t offset = 0;
  for (std::int64_t aligned = 1; aligned < size; aligned *= 2) {
    if (rank < aligned && rank + aligned < size) answer(comm, static_cast<int>(rank + aligned), offset);
    if (rank >= aligned && rank < 2 * aligned) offset = ask(comm, static_cast<int>(rank - aligned));
  }
  return offset;
}

std::int64_t offset_from_calendar() { return nanoseconds(CLOCK_REALTIME) - nanoseconds(); }

}  // namespace mpimux::record
