// Stacks the libraries that MPI_WRAP_DLL_NAME lists.
#pragma once

#include "dispatch/route.hpp"
#include "loader/identify.hpp"

namespace mpimux::front {

// Reads their files, without loading them. Those in a vendor's ABI come last.
std::vector<Wrapper> find_wrappers(loader::Abi back_end_abi, const std::string& back_end);

// Loads route.wrappers, and points route.targets.mpi and the adapter's callee (null without an adapter)
// at the outermost ones. `native` is the back end's own table.
void load_wrappers(Route& route, const Table& native, Table* callee);

}  // namespace mpimux::front
