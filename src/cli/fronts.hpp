// Makes a program load mpimux's front in place of the MPI that it was linked to.
#pragma once

#include "cli/process.hpp"

namespace mpimux::cli {

struct Linkage {
  // By the name that asks for each. The path is empty for one that cannot be found.
  std::map<std::string, std::string> libraries;
  Words undefined_symbols;
};

// What the dynamic linker would load for a program. A script or a static program has nothing.
Linkage linkage_of(const std::string& program, const Variables& variables, bool with_symbols = false);

// The variables that put the fronts in place for any program.
Variables redirection();

// Those that this program needs, besides the `rank_variables` that choose the back end. Throws if it cannot
// be made to use that back end.
Variables front_variables(const std::string& program, const Variables& rank_variables);

}  // namespace mpimux::cli
