// A shortcut is a function of the glue with the back-end adapter compiled into it, so that Fortran's integers
// become the vendor's handles in one step. It stands in for the general function while the C function
// would do nothing but run that adapter: no wrapper, tool or emulation has a part in it.
#pragma once

#include "fortran/converter.hpp"

namespace mpimux::fortran {

// See mpimux_ask_for_shortcuts.
[[gnu::visibility("hidden")]] extern Table open_shortcuts;

// For abi::Mpich and abi::OpenMpi, once in a process.
template <class Vendor>
void install_shortcuts(const AdapterState& state);

}  // namespace mpimux::fortran
