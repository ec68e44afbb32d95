// The calls that mpimux makes on its own behalf: in the standard ABI, with emulation, and seen by no wrapper.
#pragma once

#include "dispatch/table.hpp"

namespace mpimux {

// One table for all of mpimux's libraries. The core fills it, and the first call through it builds the route.
MPIMUX_PUBLIC extern Table internal_calls asm("mpimux_internal_calls");

}  // namespace mpimux
