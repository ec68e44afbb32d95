// Hands an error of mpimux's own finding to the program's error handler.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "dispatch/table.hpp"

namespace mpimux {

inline bool world_is_running() {
  int started = 0;
  int finished = 0;
  own.Initialized(&started);
  own.Finalized(&finished);
  return started != 0 && finished == 0;
}

// A null `comm` stands for a call without an object. Returns the code.
[[gnu::cold]] inline int raise_error(int code, MPI_Comm comm = MPI_COMM_NULL) {
  if (comm == MPI_COMM_NULL) {
    if (!world_is_running()) {
      std::fprintf(stderr, "mpimux: an error (class %d) outside MPI_Init and MPI_Finalize is fatal.\n", code);
      std::exit(EXIT_FAILURE);
    }
    // MPI 4 moved such errors from the world to MPI_COMM_SELF. Programs set a handler on either.
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    own.Comm_get_errhandler(MPI_COMM_SELF, &handler);
    comm = handler == MPI_ERRORS_ARE_FATAL ? MPI_COMM_WORLD : MPI_COMM_SELF;
    own.Errhandler_free(&handler);
  }
  own.Comm_call_errhandler(comm, code);
  return code;
}

}  // namespace mpimux
