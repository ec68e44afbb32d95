// Knows when the back end runs, whatever the program has been told.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

bool back_end_is_running();

// Each time that it begins to run, by its world or by a session of its own.
void at_start(void (*hook)());
// Once its world runs. A hook may communicate, since every rank has the same ones.
void at_world_start(void (*hook)());

}  // namespace mpimux::emulate
