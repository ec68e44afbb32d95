// Keeps mpimux's own calls from wrappers that sit below the adapter.
#pragma once

#include "dispatch/table.hpp"

namespace mpimux::front {

// Makes the adapter's `callee` go to `wrapped`, except during a call through the table `own`, when it
// goes to `native`.
void hide_own_calls(Table& callee, const Table& native, const Table& wrapped);

}  // namespace mpimux::front
