// Converts between handles and 32-bit integers in constant time: for MPI_*_toint, for Fortran, and for
// programs built with MPICH, whose handles are integers. Nothing has to be freed,
// and equal handles give equal integers.
//
//   below 4096          a predefined handle, as it is (MPI 5.0, section 20.4.5)
//   below 14 * 2^26     an address, as the number of its 8 KiB region and its place there
//   below 15 * 2^26     an address with a number of its own, once the regions have run out
//   below 2^30          an address in the first 512 MiB of the heap, as most are, by its distance
//   from 2^30           a handle of a back end that has 32-bit handles, as it is
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace mpimux {

struct Regions {
  static constexpr int place_bits = 10;
  static constexpr std::uint32_t first_integer = 4096, first_single = 14U << 26, first_near = 15U << 26,
                                 first_narrow = 1U << 30;
  static constexpr std::uint32_t near_count = first_narrow - first_near;
  static constexpr std::uintptr_t place_mask = ((1U << place_bits) - 1) << 3;

  std::array<std::atomic<std::uint32_t>, 1 << 14> recent;
  std::array<std::uintptr_t, (first_single >> place_bits)> starts;  // pages that stay zero cost no memory
  std::uintptr_t* singles;
};

}  // namespace mpimux

// In libmpi_abi.so.1, so that all of mpimux's libraries agree.
extern "C" {
MPIMUX_PUBLIC extern mpimux::Regions mpimux_regions;
MPIMUX_PUBLIC std::uintptr_t mpimux_heap_start() noexcept;
MPIMUX_PUBLIC int mpimux_integer_of(std::uintptr_t handle) noexcept;
}

namespace mpimux {

// The address that the integer 0 would stand for, counted by distance. Each library has its own copy.
inline const std::uintptr_t origin = mpimux_heap_start() - 8 * std::uintptr_t{Regions::first_near};

inline bool is_near(std::uint32_t integer) { return integer - Regions::first_near < Regions::near_count; }
inline std::intptr_t from_near(std::uint32_t integer) {
  return static_cast<std::intptr_t>(origin + 8 * std::uintptr_t{integer});
}

inline std::intptr_t from_integer(int integer) {
  const auto bits = static_cast<std::uint32_t>(integer);
  if (bits - Regions::first_integer >= Regions::first_narrow - Regions::first_integer) [[likely]]
    return bits;
  if (bits >= Regions::first_near) [[likely]]
    return from_near(bits);
  if (bits >= Regions::first_single) [[unlikely]]
    return static_cast<std::intptr_t>(mpimux_regions.singles[bits - Regions::first_single]);
  return static_cast<std::intptr_t>(mpimux_regions.starts[bits >> Regions::place_bits] |
                                    (bits << 3 & Regions::place_mask));
}

// The heap never lies where a narrow handle could be taken for an address in it; see mpimux_heap_start.
inline int to_integer(std::intptr_t handle) {
  const auto bits = static_cast<std::uintptr_t>(handle);
  if (const std::uintptr_t steps = (bits - origin) >> 3; steps - Regions::first_near < Regions::near_count)
      [[likely]]
    return static_cast<int>(steps);
  if (bits < Regions::first_integer || bits - Regions::first_narrow <= UINT32_MAX - Regions::first_narrow)
      [[likely]]
    return static_cast<int>(bits);
  const std::uint32_t region =
      mpimux_regions.recent[(bits >> 13) % mpimux_regions.recent.size()].load(std::memory_order_acquire);
  if (mpimux_regions.starts[region] != (bits & ~Regions::place_mask)) [[unlikely]]
    return mpimux_integer_of(bits);
  return static_cast<int>(region << Regions::place_bits | (bits & Regions::place_mask) >> 3);
}

}  // namespace mpimux
