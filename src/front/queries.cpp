// The calls of mpimux.h, and the vendors' questions about GPUs.
#include <mpimux.h>

#include "dispatch/core.hpp"
#include "front/route.hpp"
#include "loader/installations.hpp"

namespace {

using mpimux::front::route;

const mpimux::Wrapper* wrapper_at(int index) {
  return index >= 0 && index < mpimux_wrapper_count() ? &route().wrappers[index] : nullptr;
}

std::optional<mpimux::Function> named(const char* name) {
  return name == nullptr ? std::nullopt : mpimux::find_function(name);
}

// Vendors name the same question differently.
int ask_back_end(std::initializer_list<const char*> names) {
  // MPICH ends the process if it is asked before it has started.
  int started = 0;
  if (route().lineage != "openmpi" && route().lineage != "other" &&
      (mpimux::own.Initialized(&started), started == 0))
    return 0;
  for (const char* name : names) {
    if (void* query = mpimux::front::back_end().find(name))
      return reinterpret_cast<int (*)()>(query)() != 0 ? 1 : 0;
  }
  return 0;
}

}  // namespace

// Tells mpimux's fronts from real MPIs.
extern "C" MPIMUX_PUBLIC const char mpimux_front[] = MPIMUX_VERSION;

const mpimux::Table* mpimux_own_calls() {
  route();
  return &mpimux::own;
}

void mpimux_stubs(mpimux::Slots* stubs) {
  for (const auto function : mpimux::all_functions) {
    stubs->mpi[function] = mpimux::stub_of(function, false);
    stubs->pmpi[function] = mpimux::stub_of(function, true);
  }
}

void mpimux_targets(mpimux::Slots* targets) {
  const auto& chosen = route();
  mpimux_stubs(targets);
  for (const auto function : mpimux::all_functions) {
    if (chosen.movable.has(function)) continue;
    targets->mpi[function] = chosen.targets.mpi[function];
    targets->pmpi[function] = chosen.targets.pmpi[function];
  }
}

const mpimux::Table* mpimux_direct_calls(const char* abi) {
  return route().abi == abi && route().wrappers.empty() && !route().needs_emulation ? &route().native
                                                                                    : nullptr;
}

const char* mpimux_version() { return MPIMUX_VERSION; }
const char* mpimux_back_end_name() try {
  static const std::string& name =
      *new std::string(mpimux::loader::Installation::of_library(route().library).vendor());
  return name.c_str();
} catch (const std::exception&) {
  return route().lineage.c_str();
}

const char* mpimux_back_end_abi() { return route().abi.c_str(); }
const char* mpimux_back_end_library() { return route().library.c_str(); }
int mpimux_wrapper_count() { return static_cast<int>(route().wrappers.size()); }

const char* mpimux_wrapper_library(int index) {
  const auto* wrapper = wrapper_at(index);
  return wrapper == nullptr ? nullptr : wrapper->path.c_str();
}

int mpimux_wrapper_defines(int index, const char* function) {
  const auto* wrapper = wrapper_at(index);
  const auto found = named(function);
  return wrapper != nullptr && found && wrapper->defines.has(*found) ? 1 : 0;
}

const char* mpimux_function_name(int index) {
  return static_cast<std::size_t>(index) < mpimux::function_count ? mpi_name(mpimux::all_functions[index])
                                                                  : nullptr;
}

const char* mpimux_function_source(const char* function) {
  static constexpr std::array names{"direct", "adapter", "emulation", "missing"};
  const auto found = named(function);
  return found ? names[static_cast<std::size_t>(route().source(*found))] : nullptr;
}

int MPIX_Query_cuda_support() { return ask_back_end({"MPIX_Query_cuda_support"}); }
int MPIX_Query_hip_support() { return ask_back_end({"MPIX_Query_hip_support", "MPIX_Query_rocm_support"}); }
int MPIX_Query_rocm_support() { return MPIX_Query_hip_support(); }
int MPIX_Query_ze_support() { return ask_back_end({"MPIX_Query_ze_support"}); }
