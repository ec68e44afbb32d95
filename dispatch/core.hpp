// What libmpi_abi.so.1 offers to mpimux's other libraries, and to nobody else.
#pragma once

#include <atomic>

#include "dispatch/slots.hpp"

namespace mpimux {

// What another library needs to hold a back-end adapter of its own, which agrees with this library's.
struct AdapterState {
  const char* abi;
  const Table* callee;
  const Table* own_calls;
  void* (*find)(const char* symbol);
  void* error_codes;
  FunctionSet only_adapted;  // for now, MPI_X goes straight to the adapter
};

}  // namespace mpimux

extern "C" {
// Its table `own`, for another library to copy into its own.
MPIMUX_PUBLIC const mpimux::Table* mpimux_own_calls();

// Its own MPI_X and PMPI_X, whose names a front for prebuilt programs has taken. Loads nothing.
MPIMUX_PUBLIC void mpimux_stubs(mpimux::Slots* stubs);

// The same, but past the stub for each function whose target will not change.
MPIMUX_PUBLIC void mpimux_targets(mpimux::Slots* targets);

// The back end's own functions, if a program with this ABI may call them itself: there is no wrapper, and it
// imports nothing that has to be emulated. Else null.
MPIMUX_PUBLIC const mpimux::Table* mpimux_direct_calls(const char* abi);

// A callback that reads no handle or keyval and cannot fail, so that the adapter gives it to the back end as
// it is.
MPIMUX_PUBLIC extern std::atomic<void*> mpimux_unrelayed_callback;

// For one library in a process. Loads nothing. Once a route with an adapter is installed, `prepare` is
// called. After that, `open` has the address of MPI_X for as long as that goes straight to the adapter, and
// else null.
MPIMUX_PUBLIC void mpimux_ask_for_shortcuts(mpimux::Table* open,
                                            void (*prepare)(const mpimux::AdapterState&));
}
