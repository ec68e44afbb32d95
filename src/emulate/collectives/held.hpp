// A program may free a datatype or an operator that an emulated request still needs. Then that is put off.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

void put_off_frees();

// The handle stays valid for as long as the result exists.
std::shared_ptr<void> hold(MPI_Datatype type);
std::shared_ptr<void> hold(MPI_Op op);

}  // namespace mpimux::emulate
