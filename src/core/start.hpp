// Guards the calls that start an MPI.
#pragma once

#include <string>

namespace mpimux::core {

// Makes them run without floating-point traps, and fail if the launcher does not fit the back end.
void add_start_checks(const std::string& back_end_library);

}  // namespace mpimux::core
