// Guards the calls that start an MPI.
#pragma once

#include <string>

#include "dispatch/table.hpp"

namespace mpimux::front {

// Makes them run without floating-point traps, and fail if the launcher does not fit the back end.
void guard_start(Table& table, const std::string& back_end);

}  // namespace mpimux::front
