// The two forms in which compilers describe an assumed-rank argument.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mpimux::fortran {

// CFI_cdesc_t of Fortran 2018, for a bind(c) interface. The standard fixes only its first three members.
struct StandardDescriptor {
  // gfortran's and flang's.
  struct Usual {
    int version;
    std::uint8_t rank;
    std::uint8_t compilers_own[3];
    struct {
      std::ptrdiff_t lower_bound, extent, stride_in_bytes;
    } dimensions[15];  // only `rank` of them exist
  };
  // ifx's and ifort's.
  struct Intel {
    int version;
    std::ptrdiff_t attribute, rank, compilers_own[4];
    struct {
      std::ptrdiff_t extent, stride_in_bytes, lower_bound;
    } dimensions[31];
  };

  char* base;
  std::size_t element_size;
  int version;

  [[nodiscard]] int rank() const { return is_intel() ? static_cast<int>(intel().rank) : usual().rank; }
  [[nodiscard]] std::ptrdiff_t extent(int index) const {
    return is_intel() ? intel().dimensions[index].extent : usual().dimensions[index].extent;
  }
  [[nodiscard]] std::ptrdiff_t stride(int index) const {
    return is_intel() ? intel().dimensions[index].stride_in_bytes : usual().dimensions[index].stride_in_bytes;
  }

 private:
  // Intel's version is 0x80860001.
  [[nodiscard]] bool is_intel() const { return __builtin_expect(version < 0, 0) != 0; }
  [[nodiscard]] const Usual& usual() const { return *reinterpret_cast<const Usual*>(&version); }
  [[nodiscard]] const Intel& intel() const { return *reinterpret_cast<const Intel*>(&version); }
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
  std::uint8_t dimension_count;
  std::uint8_t compilers_own[3];
  std::ptrdiff_t span;
  Dimension dimensions[15];

  [[nodiscard]] int rank() const { return dimension_count; }
  [[nodiscard]] std::ptrdiff_t extent(int index) const {
    return dimensions[index].upper_bound - dimensions[index].lower_bound + 1;
  }
  [[nodiscard]] std::ptrdiff_t stride(int index) const {
    return dimensions[index].stride_in_spans * (span != 0 ? span : static_cast<std::ptrdiff_t>(element_size));
  }
};

}  // namespace mpimux::fortran
