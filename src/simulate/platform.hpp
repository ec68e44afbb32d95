// The simulated machine.
#pragma once

#include "cli/process.hpp"

namespace mpimux::simulate {

struct PlatformOptions {
  std::string file, latency, bandwidth;  // each may be empty
};

struct Platform {
  Platform(const PlatformOptions& options, int ranks);

  std::string file;
  cli::Words settings;  // for SimGrid's command line
  std::string description;
};

}  // namespace mpimux::simulate
