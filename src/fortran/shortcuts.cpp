// Asks for the shortcuts when the glue is loaded, as the program may start MPI from C.
#include "fortran/shortcuts.hpp"

namespace mpimux::fortran {

Table open_shortcuts;

namespace {

void prepare(const AdapterState& state) {
  own = *state.own_calls;
  std::string_view(state.abi) == "mpich" ? install_shortcuts<abi::Mpich>(state)
                                         : install_shortcuts<abi::OpenMpi>(state);
}

[[gnu::constructor]] void ask() { mpimux_ask_for_shortcuts(&open_shortcuts, prepare); }

}  // namespace
}  // namespace mpimux::fortran
