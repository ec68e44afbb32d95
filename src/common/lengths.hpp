// The lengths of array arguments that no parameter states. functions.def names these.
//
// Each answers 0 for arguments that the MPI is about to refuse, so that the program gets the MPI's
// own error.
#pragma once

#include <mpi.h>

#include <algorithm>

namespace mpimux::length {

int members(MPI_Comm comm);
// The size of the remote group, which in an intracommunicator is the group itself.
int peers(MPI_Comm comm);
int peers_at_root(MPI_Comm comm, int root);
int at_root(MPI_Comm comm, int root, int length);

int dimensions(MPI_Comm comm);
int in_degree(MPI_Comm comm);
int out_degree(MPI_Comm comm);

MPI_Count sum(const int* values, int count);

// How many processes this thread's latest spawn has asked for; see emulate/communicators/spawning.cpp.
MPIMUX_PUBLIC MPI_Count spawned() asm("mpimux_spawned");

inline int last(const int* values, int count) {
  return values != nullptr && count > 0 ? values[count - 1] : 0;
}
inline int value_at(const int* value) { return value != nullptr ? *value : 0; }
inline int unless_in_place(const void* sendbuf, int length) { return sendbuf == MPI_IN_PLACE ? 0 : length; }
inline int at_most(int limit, int length) { return std::min(limit, length); }

}  // namespace mpimux::length
