// Tells the Fortran glue which functions it may take to the back end itself.
#pragma once

#include "dispatch/core.hpp"

namespace mpimux::front {

// Once, when the route is installed.
void offer_shortcuts(const AdapterState& state);

// For a function whose target changes, before or after the offer.
void close_shortcut(Function function);

}  // namespace mpimux::front
