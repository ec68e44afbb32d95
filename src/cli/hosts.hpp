// Respells host lists and host files for a launcher.
#pragma once

#include <string>

namespace mpimux::cli {

// Hydra writes "host:4" and Open MPI "host slots=4". Either is read; the result is the launcher's.
std::string respell_host_file(const std::string& text, const std::string& path, bool for_open_mpi);

// The path of an unnamed file that holds the respelled text, and that the launcher inherits.
std::string host_file_for(const std::string& path, bool for_open_mpi);

}  // namespace mpimux::cli
