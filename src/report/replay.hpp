// Turns a trace's records into whole calls, joining each request to its completion.
#pragma once

#include <functional>
#include <memory>

#include "report/thread_calls.hpp"

namespace mpimux::report {

struct Transfer {
  // A nonblocking transfer appears twice, as posted and as completed, with one `request`.
  enum class Stage : std::uint8_t { whole, posted, completed, cancelled };

  format::Type type = format::Type::use;
  Stage stage = Stage::whole;
  const Comm* comm = nullptr;
  int peer = format::nobody;        // a world rank, or a special value
  int local_peer = format::nobody;  // the same in the communicator
  int tag = format::any_tag;
  std::uint64_t bytes = 0;
  std::uint64_t request = 0;
  const Site* origin = nullptr;  // the call under which its bytes count
  Nanoseconds posted = 0;
  std::uint64_t number = 0;  // the same on all ranks of its message or collective; 0 if that is not known

  // True at exactly one stage of each transfer.
  [[nodiscard]] bool counts() const {
    return stage == Stage::whole ||
           stage == (type == format::Type::receive ? Stage::completed : Stage::posted);
  }
  // "receive from rank 1, tag 5, on MPI_COMM_WORLD"
  [[nodiscard]] std::string text() const;
};

struct Call {
  const Site* site = nullptr;
  int thread = 0;
  Nanoseconds start = 0, end = 0;  // from the start of the run
  Nanoseconds busy = 0;            // less than that only with tallies
  bool finished = false;
  bool is_beside_gap = false;  // events are missing just before or after it
  int error = 0;
  std::vector<Transfer> transfers;
  std::vector<Tally> tallies;            // if it stands for many fruitless polls
  std::vector<std::uint64_t> abandoned;  // the numbers of the sends whose request it has freed
  std::vector<Call> nested;              // made by callbacks

  [[nodiscard]] std::uint64_t count() const {
    std::uint64_t sum = tallies.empty() ? 1 : 0;
    for (const Tally& tally : tallies) sum += tally.calls;
    return sum;
  }
};

// A rank's outermost calls in the order of their ends, the unfinished ones last.
class Replay {
 public:
  Replay(Recording& recording, const Rank& rank);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  // Null at the end. The call lasts until the next is asked for.
  const Call* next();
  [[nodiscard]] std::vector<Transfer> under_way() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

inline bool ends_later(const auto& a, const auto& b) {
  return std::pair(!a.finished, a.end) > std::pair(!b.finished, b.end);
}

inline void replay(Recording& recording, const Rank& rank, const std::function<void(const Call&)>& visit) {
  Replay calls(recording, rank);
  while (const Call* call = calls.next()) visit(*call);
}

}  // namespace mpimux::report
