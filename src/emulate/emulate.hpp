// Supplies, in the standard ABI, what a back end lacks.
#pragma once

#include <functional>

#include "dispatch/table.hpp"

namespace mpimux::emulate {

struct Surroundings {
  FunctionSet lacking;
  // The vendor's large-count reductions, puts, gets and file calls exist, but fail on counts that need them.
  bool has_hollow_large_counts = false;
  // Its MPI_Isendrecv leaves the status unset, and its calls on several requests mishandle persistent
  // collectives.
  bool has_hollow_requests = false;
  // Whether every rank of the world runs this program, as far as the launcher tells.
  bool is_one_program = true;
  // Whether the code that is loaded names a function. Some features have to be prepared before their first
  // use.
  std::function<bool(Function)> imports;
  bool (*has_datatype)(MPI_Datatype predefined) = nullptr;
  // Gives a function a new target while the program runs.
  void (*reroute)(Function, void*) = nullptr;
};

struct Supplied {
  Table functions;
  FunctionSet emulated;
  FunctionSet movable;  // those that may be rerouted
};

// `back_end` has no null entry. Once in a process.
const Supplied& supply(const Table& back_end, const Surroundings& surroundings);

}  // namespace mpimux::emulate
