// Copies of data of any size.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

struct Packed {
  std::unique_ptr<char[]> bytes;
  MPI_Count size = 0;
};

Packed pack(const void* buffer, MPI_Count count, MPI_Datatype type, MPI_Comm comm);

void copy_data(const void* from, MPI_Count from_count, MPI_Datatype from_type, void* to, MPI_Count to_count,
               MPI_Datatype to_type);

}  // namespace mpimux::emulate
