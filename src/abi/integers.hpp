// Converts between handles and 32-bit integers in constant time: for MPI_*_toint, for Fortran, and for
// programs built with MPICH, whose handles are integers. Nothing has to be freed, and equal handles give
// equal integers.
//
//   below 4096    a predefined handle, as it is (MPI 5.0, section 20.4.5)
//   below 2^29    a direct integer: an address's lower 32 bits, in steps of eight bytes
//   below 2^30    an address with a number of its own
//   from 2^30     a handle of a back end that has 32-bit handles, as it is
//
// A table has the upper bits for each region of 64 KiB. Of regions that lie a multiple of 4 GiB apart, the
// first to hold an object gets the direct integers. So it does not matter where an allocator puts its memory.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>

namespace mpimux {

// What the back end's handles are, if they are not predefined. MPICH's files are addresses all the same.
enum class HandleForm : std::uint8_t { unknown, addresses, narrow };

struct Regions {
  static constexpr int place_bits = 13;
  static constexpr std::uint32_t first_integer = 4096, first_single = 1U << 29, single_count = 1U << 26,
                                 first_narrow = 1U << 30;
  // Some regions stay unused. This moves them off the round addresses at which allocators start.
  static constexpr std::uintptr_t shift = 0x02a50000;

  // For any integer: what to add to its eightfold, or 0 if it is not direct. Pages of zeros cost no memory.
  std::array<std::uintptr_t, 1U << (32 - place_bits)> offsets;
  std::uintptr_t* singles;
  HandleForm form;
};

}  // namespace mpimux

// In libmpi_abi.so.1, so that all of mpimux's libraries agree.
extern "C" {
MPIMUX_PUBLIC extern mpimux::Regions mpimux_regions;
// For an address whose integer is not direct, or not yet.
[[gnu::cold]] MPIMUX_PUBLIC int mpimux_integer_of(std::uintptr_t handle) noexcept;
}

namespace mpimux {

inline std::uintptr_t& offset_for(std::uint32_t integer) {
  return mpimux_regions.offsets[integer >> Regions::place_bits];
}

inline bool is_direct(std::uint32_t integer) { return offset_for(integer) != 0; }
inline std::intptr_t from_direct(std::uint32_t integer) {
  return static_cast<std::intptr_t>(offset_for(integer) + 8 * std::uintptr_t{integer});
}

// The integer that an address has if it is direct.
inline std::uint32_t direct_candidate(std::uintptr_t address) {
  return static_cast<std::uint32_t>(address + Regions::shift) >> 3;
}

inline std::intptr_t from_integer(int integer) {
  const auto bits = static_cast<std::uint32_t>(integer);
  if (is_direct(bits)) [[likely]]
    return from_direct(bits);
  if (bits - (Regions::first_single + 1) < Regions::single_count - 1) [[unlikely]]
    return static_cast<std::intptr_t>(mpimux_regions.singles[bits - Regions::first_single]);
  return bits;
}

// For a handle that is known to be an address.
inline int address_to_integer(std::intptr_t handle) {
  const auto address = static_cast<std::uintptr_t>(handle);
  std::uintptr_t integer = direct_candidate(address);
  asm("" : "+r"(integer));  // or the compiler takes further instructions to mask the address
  // Another thread may be claiming the region.
  if (__atomic_load_n(&mpimux_regions.offsets[integer >> Regions::place_bits], __ATOMIC_RELAXED) +
          8 * integer ==
      address) [[likely]]
    return static_cast<int>(integer);
  return mpimux_integer_of(address);
}

inline int to_integer(std::intptr_t handle) {
  const auto bits = static_cast<std::uintptr_t>(handle);
  if (bits <= UINT32_MAX && (bits < Regions::first_integer ||
                             (bits >= Regions::first_narrow && mpimux_regions.form != HandleForm::addresses)))
    return static_cast<int>(bits);
  return address_to_integer(handle);
}

}  // namespace mpimux
