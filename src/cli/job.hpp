// A parallel job, described in no launcher's words.
#pragma once

#include "cli/process.hpp"
#include "loader/choice.hpp"

namespace mpimux::cli {

// One of the programs in "A : B".
struct Part {
  Words command;
  std::string ranks, hosts, host_file, folder;  // each may be empty
  Variables variables;
  Words other_options;  // for the launcher, as they were given
};

struct Job {
  std::vector<Part> parts;
  Variables variables;
  bool oversubscribe = false;
  bool allow_root = false;
};

// Reads the arguments of mpiexec.
Job parse_mpiexec(const Words& arguments);

// What a rank needs in its environment to load this back end and these wrappers without searching.
Variables rank_variables(const loader::Choice& choice, const loader::Setting& wrappers);

// The command line for the back end's own launcher.
Command launch_command(const loader::Choice& choice, const loader::Setting& wrappers, Job job);

// The same for SimGrid, whose launcher is mpimux's simulator. `variables` are those of rank_variables.
Command simulation_command(Variables variables, const Job& job);

// A job for the project's own test runs, which start wherever they are asked to.
Job local_job(const Words& command, int ranks);

}  // namespace mpimux::cli
