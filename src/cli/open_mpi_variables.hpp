// Passes variables to the ranks under Open MPI's launcher, which refuses -x beside the parameter
// mca_base_env_list.
#pragma once

#include "cli/job.hpp"

namespace mpimux::cli {

// If the command line, the environment or one of Open MPI's files sets that parameter, moves the job's
// variables into it.
void merge_into_env_list(Job& job, const loader::Installation& open_mpi, Variables& launcher_variables);

}  // namespace mpimux::cli
