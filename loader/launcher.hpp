// Tells which launcher, if any, started this process.
#pragma once

#include <optional>
#include <string>

#include "loader/environment.hpp"

namespace mpimux::loader {

// How an MPI learns of its job from the launcher.
enum class ProcessInterface { unknown, pmi, pmix };

struct Launcher {
  std::string name;    // for messages
  std::string vendor;  // whose MPI it comes with; empty for Slurm and unknown launchers
  Setting job_size;
  std::string executable;  // of its nearest process; empty for Slurm, and if that is out of sight
  ProcessInterface interface = ProcessInterface::unknown;

  // The number of ranks that it started, or 0 if it does not say.
  [[nodiscard]] int ranks() const;
};

// It may read /proc.
std::optional<Launcher> detect_launcher();

// 0 if the process is gone.
int parent_of_process(int process);

// The nearest ancestor process that belongs to a vendor's launcher, or 0.
int launcher_process();

// In clock ticks since the machine started. With it a process id is unique, also across containers.
unsigned long start_of_process(int process);

}  // namespace mpimux::loader
