// What emulation has to know of a communicator, and the back end does not tell.
#pragma once

#include <map>

#include "emulate/support.hpp"

namespace mpimux::emulate {

// A hidden communicator, on which the channels of the program's communicators lie.
struct Carrier {
  explicit Carrier(MPI_Comm hidden);
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  ~Carrier();

  MPI_Comm comm;
  int last_tag = 0;
};

struct CommRecord {
  // Null where the back end needs no channels, or if a member is of another job.
  std::shared_ptr<Carrier> carrier;
  // The same in all members, and different from that of any other communicator that two of them share.
  std::uint64_t name = 0;
  MPI_Session session = MPI_SESSION_NULL;

  std::atomic<std::uint64_t> children = 0;
  std::map<std::tuple<int, int, bool>, std::uint64_t> channels;  // how many, by peer, tag and direction
};

// Null if there is nothing to know.
std::shared_ptr<CommRecord> record_of(MPI_Comm comm);

// The rank that a peer of `comm` has on the carrier.
int rank_on(const Carrier& carrier, MPI_Comm comm, int peer);

}  // namespace mpimux::emulate
