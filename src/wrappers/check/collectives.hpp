// Collectives, as operations.def names them.
#pragma once

#include "wrappers/check/call.hpp"

namespace mpimux::check {

// A buffer with a block for each rank.
struct Blocks {
  Blocks(const void* buffer, MPI_Count count, MPI_Datatype datatype)
      : address(buffer), counts(count), type(datatype) {}
  Blocks(const void* buffer, Numbers lengths, Numbers displacements, MPI_Datatype datatype)
      : address(buffer), counts(lengths), places(displacements), type(datatype) {}
  Blocks(const void* buffer, Numbers lengths, Numbers bytes, const MPI_Datatype* datatypes)
      : address(buffer), counts(lengths), places(bytes), types(datatypes), has_types(true) {}

  const void* address;
  Numbers counts;
  Numbers places = MPI_Count{0};  // without an array, the blocks follow each other
  MPI_Datatype type = nullptr;
  const MPI_Datatype* types = nullptr;
  bool has_types = false;
};

// One of which only the order is compared.
void collective(Call& call);
void rooted(Call& call, int root);

void broadcasts(Call& call, const Data& data, int root);
void gathers(Call& call, const Data& given, const Blocks& result, int root);
void scatters(Call& call, const Blocks& given, const Data& result, int root);
void gathers_for_all(Call& call, const Data& given, const Blocks& result);
void exchanges(Call& call, const Blocks& given, const Blocks& result);
// With `gathers`, each neighbour gets the same block.
void exchanges_with_neighbours(Call& call, MPI_Comm comm, const Blocks& given, const Blocks& result,
                               bool gathers);

// `result` has the count and the datatype.
void reduces(Call& call, const void* given, const Data& result, MPI_Op op, int root);
void reduces_for_all(Call& call, const void* given, const Data& result, MPI_Op op,
                     bool leaves_out_first = false);
void reduces_in_parts(Call& call, const void* given, void* result, Numbers counts, MPI_Datatype type,
                      MPI_Op op);

}  // namespace mpimux::check
