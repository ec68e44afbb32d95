// What a fatal error handler of mpimux's own does.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

// Writes the error's text, and ends the processes of `comm`.
[[noreturn]] void abort_with(MPI_Errhandler predefined, int code, MPI_Comm comm);

}  // namespace mpimux::emulate
