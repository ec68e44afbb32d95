// Shares the back end's one start and one end between the world and any number of sessions.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

void share_lifetime();

// Starts the back end if nothing has. It then ends when the process exits.
void ensure_started(int thread_level = MPI_THREAD_MULTIPLE);
void count_sessions(int change);

}  // namespace mpimux::emulate
