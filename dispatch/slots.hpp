// The slots that the exported stubs jump through.
#pragma once

#include "dispatch/table.hpp"

namespace mpimux {

struct Slots {
  Table mpi;   // where MPI_X goes: the outermost wrapper that defines it, else as PMPI_X
  Table pmpi;  // where PMPI_X goes: below every wrapper
};

// Other threads may be jumping through the slot.
inline void publish(void*& slot, void* target) { __atomic_store_n(&slot, target, __ATOMIC_RELEASE); }

}  // namespace mpimux

extern "C" {
[[gnu::visibility("hidden")]] extern mpimux::Slots mpimux_slots;

// Every slot leads here until the route is installed. Returns where the call should go on to.
[[gnu::visibility("hidden")]] void* mpimux_resolve(void** slot);

#ifndef MPIMUX_PORTABLE
[[gnu::visibility("hidden")]] extern const char mpimux_stubs_begin[], mpimux_stubs_end[];
#endif
}

namespace mpimux {

// For one of this library's slots.
inline Function function_of(void** slot) {
  return static_cast<Function>(static_cast<std::size_t>(slot - reinterpret_cast<void**>(&mpimux_slots)) %
                               function_count);
}

// This library's own MPI_X or PMPI_X.
#ifdef MPIMUX_PORTABLE
void* stub_of(Function function, bool profiling);
#else
inline void* stub_of(Function function, bool profiling) {
  // All stubs have one size, and lie in the order of their slots.
  const std::size_t size = (mpimux_stubs_end - mpimux_stubs_begin) / (2 * function_count);
  return const_cast<char*>(mpimux_stubs_begin) +
         size * (static_cast<std::size_t>(function) + (profiling ? function_count : 0));
}
#endif

}  // namespace mpimux
