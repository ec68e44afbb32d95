// A shortcut is a function of the glue with the adapter of Link<Integers, Vendor> compiled into it, so that
// Fortran's integers become the back end's handles in one hop. The core puts it into a function's slot,
// unless a wrapper or an emulation needs to see the call.
#pragma once

#include "core/interface.hpp"
#include "fronts/fortran/converter.hpp"

namespace mpimux::fortran {

// A function has up to two forms in the glue: that of mpif.h and `use mpi`, and one of mpi_f08's own.
struct Forms {
  Table plain, f08;
};

#pragma GCC visibility push(hidden)
extern Forms slots;
extern Table standard_stubs;

// Generated, in glue.cpp. They call MPI_X.
void fill_general(Forms& forms);
#pragma GCC visibility pop

// For abi::Mpich and abi::OpenMpi, once in a process.
template <class Vendor>
void fill_shortcuts(const core::Connection& connection, Forms& forms);

}  // namespace mpimux::fortran
