// Turns a trace's records into whole calls, joining each request to its completion.
#pragma once

#include <functional>

#include "report/recording.hpp"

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
  bool finished = false;
  int error = 0;
  std::vector<Transfer> transfers;
  std::vector<Call> nested;  // made by callbacks
};

// Visits a rank's outermost calls in the order of their ends, the unfinished ones last. Returns the
// transfers that were still under way.
std::vector<Transfer> replay(Recording& recording, const Rank& rank,
                             const std::function<void(const Call&)>& visit);

}  // namespace mpimux::report
