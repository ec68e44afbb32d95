// Finds the time that a rank spent in a call only because another had not got there yet.
#pragma once

#include <memory>

#include "report/replay.hpp"

namespace mpimux::report {

enum class WaitKind : std::uint8_t { late_sender, late_receiver, collective };
const char* name_of(WaitKind kind);

// What a late rank was mostly doing: it was in the call `first`, or with `second` it computed between the
// two.
struct Activity {
  const Site *first = nullptr, *second = nullptr;
  bool operator<(const Activity& other) const {
    return std::tie(first, second) < std::tie(other.first, other.second);
  }
};

// All waits of one kind at one site.
struct Wait {
  WaitKind kind{};
  const Site* site = nullptr;
  Nanoseconds time = 0;
  std::uint64_t count = 0;
  std::map<int, Nanoseconds> by_waiting_rank, by_late_rank;
  std::map<Activity, Nanoseconds> by_activity;
  struct {
    int rank = 0;
    Nanoseconds start = 0, end = 0, time = 0;
  } longest;

  [[nodiscard]] Activity main_activity() const;
};

// The ranks with at least a tenth of the largest share, the largest first.
std::vector<int> main_ranks(const std::map<int, Nanoseconds>& shares);

class WaitFinder {
 public:
  explicit WaitFinder(const Recording& recording);
  WaitFinder(const WaitFinder&) = delete;
  WaitFinder& operator=(const WaitFinder&) = delete;
  ~WaitFinder();

  // The outermost calls of all ranks, in the order of their ends.
  void add(const Rank& rank, const Call& call);
  // The longest first.
  std::vector<Wait> finish();

  // Messages are matched by counting, so the search ends where the first events are missing. -1 if none are.
  Nanoseconds stopped_at = -1;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mpimux::report
