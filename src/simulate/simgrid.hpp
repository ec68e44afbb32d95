// The SimGrid library, and the parts of its interface that the simulator calls.
#pragma once

#include <string>

#include "abi/abis.hpp"
#include "dispatch/table.hpp"
#include "loader/library.hpp"

namespace mpimux::simulate {

// Its functions take the standard's types here, with SimGrid's values in them.
struct SimGrid {
  static constexpr int undefined = -333;
  static constexpr std::intptr_t bottom = -111, in_place = -222;

  explicit SimGrid(const std::string& path);

  template <class Pointer>
  Pointer find(const char* symbol) const {
    return reinterpret_cast<Pointer>(library.find(symbol));
  }

  loader::Library library;
  Table quiet{};    // PMPI_X, which calls no error handler
  Table raising{};  // MPI_X, which does

  int (*main)(const char* program, int argc, char** argv);
  void* (*own_actor)();  // null on a thread that SimGrid has not made
  long (*number_of_actor)(void*);
  const char* (*own_host)();
  double (*clock)();
  void (*sleep)(double seconds);
  int (*sleep_within_mpi)(const timespec*, timespec*);  // which first accounts for the rank's computing
};

// Null until the simulator has opened it.
inline const SimGrid* simgrid = nullptr;

// SimGrid's value of a constant, given the standard's.
template <class Kind>
constexpr int simgrid_value(int standard) {
  for (const Constant& row : Kind::constants) {
    if (row.standard == standard) return static_cast<int>(row.simgrid.number);
  }
  return standard;
}

}  // namespace mpimux::simulate
