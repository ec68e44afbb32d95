// Converts between handles and 32-bit integers in constant time: for MPI_*_toint, for Fortran, and for
// programs built with MPICH, whose handles are integers.
//
// A handle that is an address becomes the number of its 8 KiB region and its place there. Nothing is kept
// for each handle, so nothing has to be freed, and equal handles give equal integers.
//
//   below 4096    a predefined handle, as it is (MPI 5.0, section 20.4.5)
//   below 2^30    a region and a place
//   from 2^30     a handle of a back end that has 32-bit handles, as it is
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace mpimux {

struct Regions {
  static constexpr int place_bits = 10;
  static constexpr std::uint32_t first_integer = 4096, end_of_integers = 1U << 30;
  static constexpr std::uintptr_t place_mask = ((1U << place_bits) - 1) << 3;

  std::uintptr_t narrow_span;  // how many handles from 2^30 up are their own integers
  std::array<std::atomic<std::uint32_t>, 1 << 16> recent;
  std::array<std::uintptr_t, (end_of_integers >> place_bits)> starts;  // pages that stay zero cost no memory
};

}  // namespace mpimux

// In libmpi_abi.so.1, so that all of mpimux's libraries agree.
extern "C" {
MPIMUX_PUBLIC extern mpimux::Regions mpimux_regions;
MPIMUX_PUBLIC int mpimux_integer_of(std::uintptr_t handle) noexcept;
}

namespace mpimux {

inline std::intptr_t from_integer(int integer) {
  const auto bits = static_cast<std::uint32_t>(integer);
  if (bits - Regions::first_integer >= Regions::end_of_integers - Regions::first_integer) [[likely]]
    return bits;
  return static_cast<std::intptr_t>(mpimux_regions.starts[bits >> Regions::place_bits] |
                                    (bits << 3 & Regions::place_mask));
}

inline int to_integer(std::intptr_t handle) {
  const auto bits = static_cast<std::uintptr_t>(handle);
  if (bits < Regions::first_integer || bits - Regions::end_of_integers < mpimux_regions.narrow_span)
      [[likely]]
    return static_cast<int>(bits);
  const std::uint32_t region =
      mpimux_regions.recent[static_cast<std::uint16_t>(bits >> 13)].load(std::memory_order_acquire);
  if (mpimux_regions.starts[region] != (bits & ~Regions::place_mask)) [[unlikely]]
    return mpimux_integer_of(bits);
  return static_cast<int>(region << Regions::place_bits | (bits & Regions::place_mask) >> 3);
}

}  // namespace mpimux
