// What the core, in libmpi_abi.so.1, offers to the fronts in mpimux's other libraries, and to nobody else.
#pragma once

#include "dispatch/slots.hpp"
#include "loader/abi.hpp"
#include "translate/constants.hpp"
#include "translate/error_codes.hpp"

namespace mpimux::core {

// Slots that the core fills, and fills again whenever the route changes.
struct SlotTable {
  enum class Entry : std::uint8_t {
    mpi,      // the standard ABI's MPI_X: the outermost wrapper, else as PMPI_X
    pmpi,     // below the wrappers, unless a preloaded or linked tool has taken MPI_X and calls this
    below,    // always below the wrappers
    back_end  // in the back end's own ABI, below the adapter
  };

  Table* slots;
  Entry entry;
  // What a slot gets in place of the entry's own target, where these have a function. `straight` goes to the
  // back end in one hop, and is taken while no wrapper or emulation has a part in the call.
  const Table* through_standard = nullptr;
  const Table* straight = nullptr;
  const Table* jumping = nullptr;  // in place of `straight`, while every error is fatal
};

// What a front needs for a link of its own to the back end.
struct Connection {
  loader::Abi abi;
  translate::VendorLibrary library;
  translate::ErrorCodes* error_codes;  // null if the back end has the standard ABI
};

// Builds the route, if nothing has. Null for a call from a constructor of a library that this is loading.
MPIMUX_PUBLIC const Connection* connection() asm("mpimux_connection");

// Loads nothing, so a constructor may call it. `connect` runs once the route is installed, which may be at
// once.
MPIMUX_PUBLIC void when_installed(void (*connect)(const Connection&)) asm("mpimux_when_installed");

// Only once the route is installed. Tables are filled in the order of their registration.
MPIMUX_PUBLIC void register_slots(const SlotTable& table) asm("mpimux_register_slots");

// Whether a wrapper in the standard ABI defines MPI_X.
MPIMUX_PUBLIC bool is_wrapped(Function function) asm("mpimux_is_wrapped");

// Ends the process, with a message, if it has come to hold code for two ABIs. A constructor may call it.
MPIMUX_PUBLIC void check_new_modules() asm("mpimux_check_new_modules");

// The standard front's own MPI_X or PMPI_X, whose name another front or a tool may have taken.
MPIMUX_PUBLIC void* standard_stub(Function function, bool profiling) asm("mpimux_standard_stub");

}  // namespace mpimux::core
