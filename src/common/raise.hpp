// Hands an error of mpimux's own finding to the program's error handler.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "common/internal_calls.hpp"

namespace mpimux {

inline bool world_is_running() {
  int started = 0;
  int finished = 0;
  internal_calls.Initialized(&started);
  internal_calls.Finalized(&finished);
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
    internal_calls.Comm_get_errhandler(MPI_COMM_SELF, &handler);
    comm = handler == MPI_ERRORS_ARE_FATAL ? MPI_COMM_WORLD : MPI_COMM_SELF;
    internal_calls.Errhandler_free(&handler);
  }
  internal_calls.Comm_call_errhandler(comm, code);
  return code;
}

// For a legal call that cannot be done right. A handler knows only the class, so the cause is written here.
[[gnu::cold]] inline void explain(const char* cause) { std::fprintf(stderr, "mpimux: %s\n", cause); }

}  // namespace mpimux
