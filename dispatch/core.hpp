// What libmpi_abi.so.1 offers to mpimux's other libraries, and to nobody else.
#pragma once

#include "dispatch/table.hpp"

extern "C" {
// Its table `own`, for another library to copy into its own.
MPIMUX_PUBLIC const mpimux::Table* mpimux_own_calls();
}
