// What a buffer, a count and a datatype stand for.
#pragma once

#include <mpi.h>

#include "wrappers/check/buffers.hpp"
#include "wrappers/check/signatures.hpp"

namespace mpimux::check {

class Call;

struct Layout {
  Signature signature = untyped;
  MPI_Count size = -1;  // negative until the MPI has been asked
  MPI_Count extent = 0, true_lower = 0, true_extent = 0;

  [[nodiscard]] Amount amount(MPI_Count count) const {
    return {signature, static_cast<std::uint64_t>(size * count)};
  }
  // Of a datatype with gaps there is none.
  [[nodiscard]] Region region(std::uintptr_t address, MPI_Count count) const {
    if (size != true_extent || count == 0) return {};
    return {address + true_lower, address + true_lower + (extent == size ? size * count : size)};
  }
};

struct Data {
  const void* address;
  MPI_Count count;
  MPI_Datatype type;
};

struct Contents {
  Amount amount{};
  Region region;
};

// These complain of what is not valid, and then give an empty result.
Layout layout_of(Call& call, MPI_Datatype type);
Contents contents_of(Call& call, const Data& data);

// An array of counts or displacements in either form, or one value for all.
class Numbers {
 public:
  Numbers(MPI_Count all) : all_(all) {}
  Numbers(const int* narrow) : array_(narrow), width_(sizeof(int)) {}
  Numbers(const MPI_Count* wide) : array_(wide), width_(sizeof(MPI_Count)) {}

  [[nodiscard]] bool is_array() const { return width_ != 0; }
  [[nodiscard]] bool is_null() const { return is_array() && array_ == nullptr; }
  MPI_Count operator[](MPI_Count index) const {
    if (!is_array()) return all_;
    return width_ == sizeof(int) ? static_cast<const int*>(array_)[index]
                                 : static_cast<const MPI_Count*>(array_)[index];
  }

 private:
  MPI_Count all_ = 0;
  const void* array_ = nullptr;
  std::size_t width_ = 0;
};

void constructed(MPI_Datatype made, MPI_Datatype old);
void constructed(MPI_Datatype made, MPI_Count count, Numbers lengths, const MPI_Datatype* types);
void copied(MPI_Datatype made, MPI_Datatype old);
void committed(MPI_Datatype type);
// How many datatypes it was constructed from.
MPI_Count parts_of(MPI_Datatype type);

// Of this rank.
Signatures& known_signatures();

}  // namespace mpimux::check
