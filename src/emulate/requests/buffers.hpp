// The buffered sends of MPI 4.1.
#pragma once

namespace mpimux::emulate {

// Waits for all but the sessions' own buffers to be delivered.
void flush_buffers_of_world();

}  // namespace mpimux::emulate
