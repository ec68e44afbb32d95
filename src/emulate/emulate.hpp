// Makes MPI 5.0 of an older back end, in the standard ABI.
#pragma once

#include "emulate/quirks.hpp"

namespace mpimux::emulate {

struct Surroundings {
  Release release;
  FunctionSet lacking;
  bool (*has_datatype)(MPI_Datatype predefined) = nullptr;
};

// Once in a process. Returns the functions that it supplies in place of the back end's.
FunctionSet add_layers(const Surroundings& surroundings);

}  // namespace mpimux::emulate
