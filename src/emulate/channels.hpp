// Where the messages of partitioned communication travel. They match in the order of their initialisation,
// and never match an ordinary receive (MPI 5.0, section 4.2.3).
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

struct Channel {
  MPI_Comm comm;
  int peer, tag;
};

// Gives both sides the same channel for their nth pair with this communicator and tag.
Channel next_channel(MPI_Comm comm, int peer, int tag, bool sends);

}  // namespace mpimux::emulate
