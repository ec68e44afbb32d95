// The calls of mpimux.h, and the vendors' questions about GPUs.
#include <mpimux.h>

#include "common/internal_calls.hpp"
#include "core/route.hpp"
#include "loader/files.hpp"
#include "loader/installations.hpp"

namespace {

using mpimux::core::route;

const mpimux::core::Wrapper* wrapper_at(int index) {
  return index >= 0 && index < mpimux_wrapper_count() ? &route().wrappers[index] : nullptr;
}

std::optional<mpimux::Function> named(const char* name) {
  return name == nullptr ? std::nullopt : mpimux::find_function(name);
}

// Vendors name the same question differently.
int ask_back_end(std::initializer_list<const char*> names) {
  // MPICH ends the process if it is asked before it has started.
  using mpimux::emulate::Vendor;
  if (const Vendor vendor = route().release.vendor; vendor != Vendor::openmpi && vendor != Vendor::other) {
    int started = 0;
    mpimux::internal_calls.Initialized(&started);
    if (started == 0) return 0;
  }
  for (const char* name : names) {
    if (void* query = mpimux::core::back_end_library().find(name))
      return reinterpret_cast<int (*)()>(query)() != 0 ? 1 : 0;
  }
  return 0;
}

}  // namespace

// Tells mpimux's fronts from real MPIs.
extern "C" MPIMUX_PUBLIC const char mpimux_front[] = MPIMUX_VERSION;

const char* mpimux_version() { return MPIMUX_VERSION; }
const char* mpimux_back_end_name() try {
  static const std::string& name =
      *new std::string(mpimux::loader::Installation::of_library(route().library).vendor());
  return name.c_str();
} catch (const std::exception&) {
  return "other";
}

const char* mpimux_back_end_abi() { return name_of(route().connection.abi); }
const char* mpimux_back_end_library() {
  static const std::string& path = *new std::string(mpimux::loader::resolved(route().library));
  return path.c_str();
}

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

const char* mpimux_quirk(int index) { return mpimux::emulate::nth_quirk(route().release, index); }

int MPIX_Query_cuda_support() { return ask_back_end({"MPIX_Query_cuda_support"}); }
int MPIX_Query_hip_support() { return ask_back_end({"MPIX_Query_hip_support", "MPIX_Query_rocm_support"}); }
int MPIX_Query_rocm_support() { return MPIX_Query_hip_support(); }
int MPIX_Query_ze_support() { return ask_back_end({"MPIX_Query_ze_support"}); }
