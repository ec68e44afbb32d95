// The ABIs that a back end or a program can have.
#pragma once

namespace mpimux::loader {

enum class Abi { standard, mpich, openmpi, simgrid };

inline const char* name_of(Abi abi) {
  constexpr const char* names[] = {"standard", "mpich", "openmpi", "simgrid"};
  return names[static_cast<int>(abi)];
}

}  // namespace mpimux::loader
