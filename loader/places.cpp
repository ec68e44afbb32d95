// Lists the folders in which libraries are looked for.
#include "loader/places.hpp"

#include <algorithm>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::loader {
namespace {

// Only prefixes with a launcher count, so that a long PATH costs little.
void add_prefixes_on_path(std::vector<Place>& places) {
  for (const auto& folder : setting("PATH").items()) {
    if (folder[0] != '/') continue;
    for (const char* launcher : {"/mpiexec", "/mpirun"}) {
      if (!exists(folder + launcher)) continue;
      places.push_back({parent_of(resolved(folder)), "on PATH"});
      // A link to the launcher of an installation elsewhere.
      const std::string target = parent_of(parent_of(resolved(folder + launcher)));
      places.push_back({target, "on PATH"});
      break;
    }
  }
}

}  // namespace

std::vector<Place> places_in_environment() {
  std::vector<Place> places;
  add_prefixes_on_path(places);
  for (const char* name : {"CONDA_PREFIX", "I_MPI_ROOT", "CRAY_MPICH_DIR", "LD_LIBRARY_PATH"}) {
    for (const auto& folder : setting(name).items()) {
      if (folder[0] == '/') places.push_back({folder, concat("in ", name)});
    }
  }
  return places;
}

std::vector<Place> usual_places() {
  std::vector<Place> places;
  const Setting search_path = setting(variable::search_path);
  for (const auto& folder : search_path.items())
    places.push_back({folder, concat("in ", search_path.source)});
  for (auto& place : places_in_environment()) places.push_back(std::move(place));
  for (const char* folder : {"/usr", "/usr/lib64/mpich", "/usr/lib64/openmpi", "/usr/lib64/mvapich2",
                             "/usr/local", "/opt/intel/oneapi/mpi/latest"}) {
    places.push_back({folder, "a system folder"});
  }
  std::vector<Place> distinct;
  for (auto& place : places) {
    const auto same = [&](const Place& earlier) { return earlier.folder == place.folder; };
    if (std::none_of(distinct.begin(), distinct.end(), same)) distinct.push_back(std::move(place));
  }
  return distinct;
}

std::vector<std::string> library_folders(const std::string& place) {
  std::vector<std::string> folders;
  const char* const multiarch = "/lib/" MPIMUX_MULTIARCH;
  for (const char* below : {"", multiarch, "/lib/release", "/lib", "/lib64", "/intel64/lib/release"}) {
    if (is_folder(place + below)) folders.push_back(place + below);
  }
  return folders;
}

std::string find_library_file(const std::vector<std::string>& names) {
  for (const auto& place : usual_places()) {
    for (const auto& folder : library_folders(place.folder)) {
      for (const auto& name : names) {
        std::string path = concat(folder, "/", name);
        if (exists(path) && !is_folder(path)) return path;
      }
      narrate("no ", names.front(), " in ", folder);
    }
  }
  return {};
}

}  // namespace mpimux::loader
