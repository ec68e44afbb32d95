// For repairs that a program needs only once it has a communicator with a topology.
#pragma once

#include <mpi.h>

namespace mpimux::emulate {

void on_new_topology(void (*hook)(MPI_Comm comm));

}  // namespace mpimux::emulate
