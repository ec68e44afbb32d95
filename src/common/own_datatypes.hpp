// A datatype that mpimux makes for a Fortran section reaches the wrappers, who have not seen it being made.
// Its handle may be one that the program has freed.
#pragma once

#include <mpi.h>

namespace mpimux {

// Null, unless a wrapper wants to know of each.
MPIMUX_PUBLIC extern void (*on_own_datatype)(MPI_Datatype) asm("mpimux_on_own_datatype");

}  // namespace mpimux
