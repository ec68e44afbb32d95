// Fills a prebuilt front's slots at the first call: with the back end's own functions if the program may call
// those, else with adapters to the standard front.
#include "prebuilt/front.hpp"

#include <dlfcn.h>
#include <mpimux.h>

#include "loader/failure.hpp"

extern "C" MPIMUX_PUBLIC const char mpimux_front[] = "prebuilt";

namespace mpimux::prebuilt {
namespace {

// The launcher is checked at the start, and the sentinels of the last two kinds are addresses in the back
// end.
constexpr Function never_direct[] = {Function::Init,
                                     Function::Init_thread,
                                     Function::Session_init,
                                     Function::T_init_thread,
                                     Function::Dist_graph_create,
                                     Function::Dist_graph_create_adjacent,
                                     Function::Dist_graph_neighbors,
                                     Function::T_pvar_start,
                                     Function::T_pvar_stop,
                                     Function::T_pvar_reset};

// Fortran converts handles before its first call.
[[gnu::constructor]] void bind_constants() {
  translate::bind_values<Vendor>(
      [](const char* symbol) { return symbol[0] == 'P' ? address_of(bind_constants) : find_data(symbol); },
      kind::WithConstants{});
}

void connect() {
  Slots below;
  mpimux_targets(&below);
  own = *mpimux_own_calls();
  translate::status_layout = status_layout_of(mpimux_back_end_abi());
  // Only the real library has this.
  if (!is_mpich && translate::status_layout == StatusLayout::openmpi &&
      find_data("ompi_mpi_state") == nullptr) {
    loader::fail(
        "a program built for Open MPI needs an Open MPI back end to be loaded with it, before its first "
        "call. "
        "Start it with `mpimux run` or mpimux's mpiexec, or take all variables from `mpimux env -b "
        "BACKEND`.");
  }
  Slots targets{mpi_adapters(below.mpi), pmpi_adapters(below.pmpi)};
  accept_bound_markers(targets);
  if (const Table* direct = mpimux_direct_calls(is_mpich ? "mpich" : "openmpi")) {
    for (const Function function : all_functions) {
      const bool converts_handles = std::string_view(mpi_name(function)).ends_with("int");
      if ((*direct)[function] == nullptr || converts_handles ||
          std::count(std::begin(never_direct), std::end(never_direct), function) != 0)
        continue;
      targets.mpi[function] = targets.pmpi[function] = (*direct)[function];
    }
  }
  for (const Function function : all_functions) {
    publish(mpimux_slots.pmpi[function], targets.pmpi[function]);
    publish(mpimux_slots.mpi[function], targets.mpi[function]);
  }
}

}  // namespace

// From here dlsym searches the global scope and then this library's own, as the dynamic linker does.
void* find_data(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); }

}  // namespace mpimux::prebuilt

void* mpimux_resolve(void** slot) {
  using namespace mpimux;
  static std::recursive_mutex mutex;
  static Slots below;
  static enum { not_begun, connecting, connected } stage = not_begun;
  const std::lock_guard lock(mutex);
  if (stage == not_begun) {
    stage = connecting;
    mpimux_stubs(&below);
    prebuilt::connect();
    stage = connected;
  }
  // A call in between comes from the constructor of the back end or of a wrapper, not from the program.
  const auto index = static_cast<std::size_t>(slot - reinterpret_cast<void**>(&mpimux_slots));
  return stage == connected ? *slot : below.pmpi[static_cast<Function>(index % function_count)];
}
