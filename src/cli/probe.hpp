// Loads a back end in a child process, where a broken one harms nothing.
#pragma once

#include "cli/process.hpp"
#include "loader/installations.hpp"

namespace mpimux::cli {

struct Probe {
  std::string fault;         // empty if it loaded
  std::string version_text;  // the first line of MPI_Get_library_version
  std::string version;       // "4.0.2"
  Words quirks;
  std::map<std::string, Words> functions_by_source;
  std::vector<std::pair<std::string, Words>> wrappers;  // each with the functions that it takes
};

// `variables` choose the back end and the wrappers.
Probe probe(const Variables& variables);
Probe probe(const loader::Installation& installation);

std::string prober_path();

}  // namespace mpimux::cli
