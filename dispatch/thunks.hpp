// Gives a context to callbacks whose signature has no room for one.
#pragma once

#include <cstdint>

namespace mpimux {

// Fills a callback's parameter list up to the six that come before the context.
using Unused = std::intptr_t;

// Returns a function that calls `target` with its own (at most six) integer or pointer arguments and
// `context` as the seventh; null if memory has run out.
//
// A pair always gets the same thunk and a thunk is never freed: an MPI may call an operator or
// handler after the program has freed it. Memory so grows with distinct pairs only.
void* make_thunk(void* target, void* context) noexcept;

}  // namespace mpimux
