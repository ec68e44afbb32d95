// Tells from a library's contents what MPI it is, or what MPI it was built for. Sonames don't tell.
#pragma once

#include <optional>
#include <string>

#include "loader/abi.hpp"
#include "loader/elf.hpp"

namespace mpimux::loader {

struct Identity {
  Abi abi = Abi::standard;
  std::string lineage;  // the vendor, but mpich for MVAPICH: mpich, openmpi, intel or other
  bool speaks_pmix =
      false;  // and not PMI; no build of these MPIs takes both from srun without further settings
};

// `path` is no link. The text of a Failure completes "the file ...".
Identity identify_mpi(const std::string& path);

// Whether it is one of mpimux's own fronts.
bool is_front(const Elf& elf);

// Whether it is any of mpimux's libraries.
bool is_part_of_mpimux(const Elf& elf);

// The ABI of the MPI that an object uses, where its imports or its dependencies' names tell.
std::optional<Abi> abi_used_by(const Elf& elf);

// Whether it imports any MPI function, in C's spelling or Fortran's.
bool calls_mpi(const Elf& elf);

// The first of its dependencies that is a part of an MPI, or empty.
std::string_view mpi_needed_by(const Elf& elf);

}  // namespace mpimux::loader
