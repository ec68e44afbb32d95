// Decides whether adapters may end in a jump.
#pragma once

#include "common/jumps.hpp"

namespace mpimux::core {

// Adds the layers of Stage::jumps.
void add_jump_layers();
// Once the layers are linked. Without this no adapter ever jumps.
void allow_jumps();

bool is_jumping();

}  // namespace mpimux::core
