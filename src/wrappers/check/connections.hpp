// Joins each rank to the analysis, which is a thread of rank 0. They use sockets, since a rank that is
// deadlocked in MPI has to be heard.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

namespace mpimux::check {

struct Connections {
  int own = -1;
  std::vector<int> of_ranks;  // on rank 0, the other end of each rank's
};

// Collective. Ends the job, with a message, if a rank cannot reach rank 0.
Connections connect_ranks(MPI_Comm comm, int rank, int size);

// False if the other end is gone.
bool send_all(int socket, const void* bytes, std::size_t size);

}  // namespace mpimux::check
