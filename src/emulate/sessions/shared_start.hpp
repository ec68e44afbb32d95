// Shares the back end's one start and one end between the world and any number of emulated sessions.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

void share_start_and_end();

// Starts the back end if nothing has. It then ends when the process exits. False if it has ended already.
bool begin_session(int thread_level);
void end_session();

}  // namespace mpimux::emulate
