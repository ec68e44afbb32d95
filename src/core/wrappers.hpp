// Stacks the libraries that MPI_WRAP_DLL_NAME lists.
#pragma once

#include "core/route.hpp"
#include "loader/identify.hpp"

namespace mpimux::core {

// Slots for the calls of the innermost wrapper.
[[gnu::visibility("hidden")]] extern Table below_wrappers;

// Reads their files, without loading them. Those in a vendor's ABI come last.
std::vector<Wrapper> find_wrappers(loader::Abi back_end_abi, const std::string& back_end);

// Loads route.wrappers, and points route.wrapped and route.callee at the outermost ones.
void load_wrappers(Route& route);

}  // namespace mpimux::core
