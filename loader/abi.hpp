// The ABIs that a back end or a program can have.
#pragma once

namespace mpimux::loader {

enum class Abi { standard, mpich, openmpi };

inline const char* name_of(Abi abi) {
  return abi == Abi::mpich ? "mpich" : abi == Abi::openmpi ? "openmpi" : "standard";
}

}  // namespace mpimux::loader
