// Finds out which MPI a program would load.
#include "cli/fronts.hpp"

#include <sys/auxv.h>

#include <sstream>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/library.hpp"

namespace mpimux::cli {

std::map<std::string, std::string> libraries_of(const std::string& program, const Variables& variables) {
  // Our own dynamic linker lists them as ldd does, and runs none of the program's code.
  const auto linker = loader::Library::containing(reinterpret_cast<const void*>(getauxval(AT_BASE)));
  if (!linker) return {};
  Command command{{linker->path(), loader::resolved(program)}, variables};
  command.variables["LD_TRACE_LOADED_OBJECTS"] = "1";
  std::map<std::string, std::string> libraries;
  std::istringstream lines(run_captured(command, 60).output);
  for (std::string line; std::getline(lines, line);) {
    const auto arrow = line.find(" => ");
    const auto address = line.rfind(" (0x");
    const std::string name = loader::clean(line.substr(0, std::min(arrow, address)));
    if (arrow != std::string::npos) {
      libraries[name] = address == std::string::npos ? "" : line.substr(arrow + 4, address - arrow - 4);
    } else if (name.starts_with('/')) {
      libraries[name] = name;
    }
  }
  return libraries;
}

Variables front_variables(const std::string& /*program*/, const loader::Installation& /*back_end*/) {
  return {};
}

}  // namespace mpimux::cli
