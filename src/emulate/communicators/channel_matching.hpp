// A channel carries emulation's own messages between two members of a communicator. No receive of the
// program's can match them, as partitioned communication requires (MPI 5.0, section 4.2.3).
#pragma once

#include "emulate/communicators/records.hpp"

namespace mpimux::emulate {

// All members get the same answer.
bool has_channels(MPI_Comm comm);

class Channel {
 public:
  static constexpr int for_collectives = -1;

  // Both sides get the same channel for their nth pair with this communicator and tag.
  Channel(MPI_Comm comm, int peer, int tag, bool sends);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Makes the persistent send or receive.
  void prepare(const void* buffer, MPI_Count count, MPI_Datatype type, MPI_Request* request) const;

 private:
  MPI_Comm comm_;
  std::shared_ptr<Carrier> carrier_;  // null for MPI_PROC_NULL
  int peer_ = MPI_PROC_NULL, tag_ = 0;
  bool sends_;
};

}  // namespace mpimux::emulate
