// Turns the user's settings into the files to load.
#pragma once

#include <string>
#include <vector>

#include "loader/environment.hpp"
#include "loader/installations.hpp"

namespace mpimux::loader {

struct Choice {
  Installation installation;  // has no fault
  std::string origin;         // "mpich" (from MPI_DLL_NAME), or what stood in for a setting

  // The message for a library that turns out to be unusable; `cause` completes "the file ...".
  [[nodiscard]] std::string refusal(std::string_view cause) const;
};

// `wanted` is MPI_DLL_NAME or an option in its place. docs/choosing.md lists what decides if it is empty, or
// only the site's.
Choice choose_back_end(const Setting& wanted);

// The same for a rank, which takes a library's full path as it is. Resolving costs a call to the file system
// for each folder on the way, times the job's size.
Choice choose_back_end_of_rank();

// An empty variable would leave a site's list in force, so this word stands for the empty list.
inline constexpr const char* no_libraries = "none";

// The resolved paths of a list of wrappers or of libraries to preload, each once. A name that is not a
// path is looked for in `own_folder` first.
std::vector<std::string> find_libraries(const Setting& list, const std::string& own_folder = {});

}  // namespace mpimux::loader
