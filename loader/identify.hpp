// Tells from a library's contents what MPI it is, or what MPI it was built for. Sonames don't tell.
#pragma once

#include <optional>
#include <string>

#include "loader/elf.hpp"

namespace mpimux::loader {

enum class Abi { standard, mpich, openmpi };

inline const char* name_of(Abi abi) {
  return abi == Abi::mpich ? "mpich" : abi == Abi::openmpi ? "openmpi" : "standard";
}

struct Identity {
  Abi abi = Abi::standard;
  std::string lineage;  // the vendor, but mpich for MVAPICH: mpich, openmpi, intel or other
};

// The text of a Failure completes "the file ...".
Identity identify_mpi(const std::string& path);

// Whether it is one of mpimux's own fronts.
bool is_front(const Elf& elf);

// Whether it is any of mpimux's libraries.
bool is_part_of_mpimux(const Elf& elf);

// The ABI of the MPI that an object uses, where its imports or its dependencies' names tell.
std::optional<Abi> abi_used_by(const Elf& elf);
std::optional<Abi> abi_of_soname(std::string_view soname);

}  // namespace mpimux::loader
