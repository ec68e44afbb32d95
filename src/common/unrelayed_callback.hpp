// One callback of mpimux's own that needs no care: the one that frees an attribute that Fortran has set.
#pragma once

#include <mpi.h>

#include <atomic>

namespace mpimux {

// It reads no handle or keyval, cannot fail and has no effect that the program could see. So an adapter gives
// it to the back end as it is.
MPIMUX_PUBLIC extern std::atomic<void*> unrelayed_callback asm("mpimux_unrelayed_callback");

}  // namespace mpimux
