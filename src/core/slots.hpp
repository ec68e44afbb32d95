// Owns every table of slots, and picks for each slot the shortest path that is right.
#pragma once

#include "core/interface.hpp"
#include "core/route.hpp"

namespace mpimux::core {

// Registers the standard front's tables, and connects the fronts that have been waiting.
void install(const Route& route);

// For a function whose chain of layers has changed.
void refill(Function function);

}  // namespace mpimux::core
