// Stand-ins for the functions of the C library whose state or result has to be each rank's own. The simulator
// exports them, so they serve the shared libraries too. Outside a rank each calls the real function.
#pragma once

#include <dlfcn.h>

#include "simulate/rank.hpp"

// Begins the definition of a stand-in.
#define MPIMUX_IN_PLACE_OF(name, Result, ...)                                          \
  extern "C" [[gnu::visibility("default")]] Result own_##name(__VA_ARGS__) asm(#name); \
  Result own_##name(__VA_ARGS__)

#define MPIMUX_REAL(name)                                                                              \
  [] {                                                                                                 \
    static auto* const real_##name = reinterpret_cast<decltype(&own_##name)>(dlsym(RTLD_NEXT, #name)); \
    return real_##name;                                                                                \
  }()

namespace mpimux::simulate {

// Gives a copy that has just been loaded its rank's optind, optarg, opterr and optopt.
void bind_option_variables(const Rank& rank, const Copy& copy);

// Unlike the C library's clocks, it lets no time pass.
std::uint64_t nanoseconds_for_wrappers();

}  // namespace mpimux::simulate
