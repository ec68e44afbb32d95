// Fills the table `internal_calls`.
#pragma once

#include "core/route.hpp"

namespace mpimux::core {

void register_internal_calls();

// For wrappers below the adapter. Makes its `callee` go to `wrapped`, but in an internal call to `unwrapped`.
void hide_internal_calls(Table& callee, const Table& unwrapped, const Table& wrapped);

}  // namespace mpimux::core
