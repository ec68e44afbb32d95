// Makes a program load mpimux's front in place of the MPI that it was linked to.
#pragma once

#include "cli/process.hpp"
#include "loader/installations.hpp"

namespace mpimux::cli {

// Each library that the dynamic linker would load for a program, by the name that asks for it. The path
// is empty for one that it cannot find. A script or a static program has none.
std::map<std::string, std::string> libraries_of(const std::string& program, const Variables& variables = {});

// The variables that do so for this program. Throws if it cannot be done.
Variables front_variables(const std::string& program, const loader::Installation& back_end);

}  // namespace mpimux::cli
