// Computes the route at the first call, and installs it.
#pragma once

#include "dispatch/route.hpp"
#include "loader/library.hpp"

namespace mpimux::front {

// Ends the process, with a message, if the settings cannot be met.
const Route& route();
const loader::Library& back_end();

// This library.
const loader::Library& core();

}  // namespace mpimux::front
