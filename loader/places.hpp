// The folders in which libraries are looked for.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace mpimux::loader {

struct Place {
  std::string folder;  // a prefix, or a folder of libraries
  std::string why;
};

// In order of precedence, as docs/choosing.md lists them. The current folder is among them only if
// MPI_DLL_PATH names it.
std::vector<Place> usual_places();

// Those of them that a conda environment or a module may have added, among the system's on PATH.
std::vector<Place> places_in_environment();

// The folders under a place that may hold libraries, itself included.
std::vector<std::string> library_folders(const std::string& place);

// The path of the first of these files in the usual places, or empty.
std::string find_library_file(const std::vector<std::string>& names);

}  // namespace mpimux::loader
