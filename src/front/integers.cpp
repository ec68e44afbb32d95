// Numbers the regions of memory that handles point into.
#include "dispatch/integers.hpp"

#include <mutex>
#include <unordered_map>

#include "loader/failure.hpp"

using mpimux::Regions;

Regions mpimux_regions;

int mpimux_integer_of(std::uintptr_t handle) noexcept {
  static std::mutex mutex;
  static auto& numbers = *new std::unordered_map<std::uintptr_t, std::uint32_t>;
  static std::uint32_t last = Regions::first_integer >> Regions::place_bits;
  const std::uintptr_t start = handle & ~Regions::place_mask;
  const std::lock_guard lock(mutex);
  std::uint32_t& region = numbers[start];
  if (region == 0) {
    // MPICH's null handles are the multiples of 2^26.
    last += (last + 1) % (1U << (26 - Regions::place_bits)) == 0 ? 2 : 1;
    if (last >= mpimux_regions.starts.size()) {
      mpimux::loader::fail(
          "the back end's objects have been spread over more than 8 GiB, which is more than 32-bit handles "
          "can name.");
    }
    mpimux_regions.starts[region = last] = start;
  }
  mpimux_regions.recent[static_cast<std::uint16_t>(handle >> 13)].store(region, std::memory_order_release);
  return static_cast<int>(region << Regions::place_bits | (handle & Regions::place_mask) >> 3);
}
