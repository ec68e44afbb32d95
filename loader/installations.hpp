// Finds the MPIs that are installed.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "loader/identify.hpp"
#include "loader/places.hpp"

namespace mpimux::loader {

struct Installation {
  std::string name;     // unique among those found; MPI_DLL_NAME accepts it
  std::string library;  // resolved
  Identity identity;
  std::string fault;  // why it cannot be used, completing "the file ..."; empty if it can
  std::string why;    // how it was found

  static Installation of_library(const std::string& path);
  // The same, but it takes the path for a resolved one.
  static Installation of_file(const std::string& path);

  // It may read megabytes of the library, so a rank that is given a path does not ask.
  [[nodiscard]] std::string vendor() const;
  [[nodiscard]] std::string prefix() const;
  [[nodiscard]] bool is_simulator() const { return identity.abi == Abi::simgrid; }
  // Its own mpiexec, or empty.
  [[nodiscard]] std::string launcher() const;
};

// Those in one place. A vendor's own ABI comes before its library for the standard ABI, which is
// listed only when alone.
std::vector<Installation> installations_in(const std::string& place);

// Those of MPIMUX_NAMES.
std::vector<Installation> named_installations();

// Goes through the usual places in order and then through the named ones, until `visit` returns true.
void search_installations(const std::function<bool(const Installation&)>& visit);
std::vector<Installation> all_installations();

// SimGrid, which is none of those, so that only its name chooses it.
std::optional<Installation> find_simulator();

// "mpich@conda" for an MPICH that a search has found in the prefix /opt/conda.
std::string qualified_name(const Installation& installation);

}  // namespace mpimux::loader
