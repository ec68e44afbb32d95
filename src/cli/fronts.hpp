// Makes a program load mpimux's front in place of the MPI that it was linked to.
#pragma once

#include <optional>

#include "cli/job.hpp"

namespace mpimux::cli {

struct Linkage {
  // By the name that asks for each. The path is empty for one that cannot be found.
  std::map<std::string, std::string> libraries;
  Words undefined_symbols;
};

// Nothing for a script, or a file that cannot be read.
std::optional<loader::Elf> open_if_elf(const std::string& path);

// Whether redirect.so opens a front in place of this file, which then keeps the file's path in a Linkage.
bool is_switched_by_contents(const std::string& name, const std::string& path);

// What the dynamic linker would load for a program. A script or a static program has nothing.
Linkage linkage_of(const std::string& program, const Variables& variables, bool with_symbols = false);

// The variables that put the fronts in place for any program. `thread_local_bytes` is what its libraries
// need.
Variables redirection(std::size_t thread_local_bytes = 0);

// The same for a job, besides the `rank_variables` that choose its back end. Throws if one of its programs
// cannot be made to use that back end.
Variables redirection_for(const std::vector<Part>& parts, const Variables& rank_variables);

}  // namespace mpimux::cli
