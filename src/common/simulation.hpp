// What the simulator gives the copies of mpimux's libraries that it loads for each rank.
#pragma once

#include <dlfcn.h>

#include "dispatch/table.hpp"

namespace mpimux {

struct Simulation {
  const char* program;
  const char* library;             // SimGrid's
  std::uint64_t (*nanoseconds)();  // the calling rank's time; reading it takes none
  Table functions;                 // in its ABI
};

// Null in a real job.
inline const Simulation* simulation() {
  static const auto* const found = static_cast<const Simulation*>(dlsym(RTLD_DEFAULT, "mpimux_simulation"));
  return found;
}

}  // namespace mpimux
