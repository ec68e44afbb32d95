// What each back end gets wrong or lacks, by vendor and version.
#pragma once

#include <string_view>

#include "dispatch/table.hpp"
#include "loader/library.hpp"

namespace mpimux::emulate {

enum class Vendor : std::uint8_t { mpich, mvapich, intel, openmpi, simgrid, other };

struct Release {
  Vendor vendor = Vendor::other;
  int version = 0;   // the vendor's: 401 for 4.1
  int standard = 0;  // the version of MPI that it reports: 31 for 3.1

  // A major release may change its constants, and mpimux does not guess them.
  [[nodiscard]] bool is_beyond_known_abi() const {
    return standard >= 60 || (vendor == Vendor::openmpi && version >= 700) ||
           (vendor == Vendor::mpich && version >= 600);
  }

  // As constants.def counts it.
  [[nodiscard]] int level_of_constants() const {
    return vendor == Vendor::openmpi ? version / 100 * 10 + version % 100 : standard;
  }
};

// Asks the back end's own functions. `lineage` is loader::Identity's.
Release release_of(const Table& functions, std::string_view lineage);

// These go through the rows that apply to the release.
void repair_in_own_abi(const Release& release, const loader::Library& library, Table& functions);
FunctionSet replaced_functions(const Release& release);
void add_repairs(const Release& release);
// Null past the last.
const char* nth_quirk(const Release& release, int index);

}  // namespace mpimux::emulate
