// The two forms in which compilers describe an assumed-rank argument.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mpimux::fortran {

// CFI_cdesc_t of Fortran 2018, for a bind(c) interface. gfortran and flang agree on these members.
struct StandardDescriptor {
  struct Dimension {
    std::ptrdiff_t lower_bound, extent, stride_in_bytes;
  };

  char* base;
  std::size_t element_size;
  int version;
  std::uint8_t rank;
  std::uint8_t compilers_own[3];
  Dimension dimensions[15];  // only `rank` of them exist

  [[nodiscard]] std::ptrdiff_t extent(int index) const { return dimensions[index].extent; }
  [[nodiscard]] std::ptrdiff_t stride(int index) const { return dimensions[index].stride_in_bytes; }
};

// What gfortran 8 and later pass without bind(c).
struct GnuDescriptor {
  struct Dimension {
    std::ptrdiff_t stride_in_spans, lower_bound, upper_bound;
  };

  char* base;
  std::ptrdiff_t offset;
  std::size_t element_size;
  int version;
  std::uint8_t rank;
  std::uint8_t compilers_own[3];
  std::ptrdiff_t span;
  Dimension dimensions[15];

  [[nodiscard]] std::ptrdiff_t extent(int index) const {
    return dimensions[index].upper_bound - dimensions[index].lower_bound + 1;
  }
  [[nodiscard]] std::ptrdiff_t stride(int index) const {
    return dimensions[index].stride_in_spans * (span != 0 ? span : static_cast<std::ptrdiff_t>(element_size));
  }
};

}  // namespace mpimux::fortran
