// The line of the Python script that a call through mpi4py comes from.
#pragma once

#include <optional>
#include <string>

namespace mpimux::record {

struct ScriptLine {
  const std::string* file;  // the same address for the same file
  int number;
};

// Nothing where the interpreter cannot be asked without a risk to the program.
std::optional<ScriptLine> current_script_line();

}  // namespace mpimux::record
