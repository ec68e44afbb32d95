// Stops a job whose ranks differ in their back end or their wrappers.
#pragma once

#include "core/route.hpp"

namespace mpimux::core {

// Adds the layers of Stage::agreement.
void add_agreement(const Route& route);

}  // namespace mpimux::core
