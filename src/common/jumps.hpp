// While every error is fatal, an adapter that has nothing else to convert on the way back ends in a jump.
// core/jumps.cpp decides when that is.
#pragma once

#include <mpi.h>

namespace mpimux {

// From now on every call returns through its adapter.
[[gnu::cold]] MPIMUX_PUBLIC void stop_jumping() noexcept asm("mpimux_stop_jumping");

}  // namespace mpimux
