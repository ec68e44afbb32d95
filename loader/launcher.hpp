// Tells which launcher, if any, started this process.
#pragma once

#include <optional>
#include <string>

#include "loader/environment.hpp"

namespace mpimux::loader {

struct Launcher {
  std::string name;    // for messages
  std::string vendor;  // whose MPI it comes with; empty for Slurm and unknown launchers
  Setting job_size;

  // The number of ranks that it started, or 0 if it does not say.
  [[nodiscard]] int ranks() const;
};

std::optional<Launcher> detect_launcher();

// 0 if the process is gone.
int parent_of_process(int process);

// The nearest ancestor process that belongs to a launcher, or 0; and its executable, or empty.
int launcher_process();
std::string launcher_executable();

}  // namespace mpimux::loader
