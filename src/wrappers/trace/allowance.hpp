// How much a rank's trace may write: up to its limit, and never so much that the program finds the disk full.
#pragma once

#include <cstdint>

namespace mpimux::record {

// Ends the process if MPIMUX_TRACE_LIMIT is no size.
void read_trace_limit();

// Counts the bytes as written. If they may not be, the run is told why.
bool may_write(std::uint64_t bytes);

}  // namespace mpimux::record
