// Supplies, in the standard ABI, functions that a back end lacks.
#pragma once

#include "dispatch/table.hpp"

namespace mpimux::emulate {

// Fills null entries of the table. Once in a process.
void supply(Table& table);

}  // namespace mpimux::emulate
