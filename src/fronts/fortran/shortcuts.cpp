// Registers the glue's slots with the core.
#include "fronts/fortran/shortcuts.hpp"

namespace mpimux::fortran {

Forms slots;
Table standard_stubs;

namespace {

Forms general, shortcuts;

void connect(const core::Connection& connection) {
  if (connection.abi != loader::Abi::mpich && connection.abi != loader::Abi::openmpi) return;
  for (const Function function : all_functions)
    standard_stubs[function] = core::standard_stub(function, false);
  connection.abi == loader::Abi::mpich ? fill_shortcuts<abi::Mpich>(connection, shortcuts)
                                       : fill_shortcuts<abi::OpenMpi>(connection, shortcuts);
  core::register_slots({&slots.plain, core::SlotTable::Entry::mpi, &general.plain, &shortcuts.plain});
  core::register_slots({&slots.f08, core::SlotTable::Entry::mpi, &general.f08, &shortcuts.f08});
}

// When the glue is loaded, as the program may start MPI from C.
[[gnu::constructor]] void wait_for_route() {
  fill_general(general);
  slots = general;
  core::when_installed(connect);
}

}  // namespace
}  // namespace mpimux::fortran
