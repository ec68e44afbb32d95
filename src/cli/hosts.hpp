// Respells host lists and host files for a launcher.
#pragma once

#include <string>

#include "cli/process.hpp"

namespace mpimux::cli {

enum class Dialect { hydra, intel, open_mpi };

// The launcher's option and its value, for "a,b:4".
Words host_list_option(const std::string& hosts, Dialect dialect);

// The same for a file. Hydra writes "host:4" and Open MPI "host slots=4", and either is read. The launcher
// inherits an unnamed copy in its own spelling.
Words host_file_option(const std::string& path, Dialect dialect);

}  // namespace mpimux::cli
