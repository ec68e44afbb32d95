// Numbers the regions of memory that handles point into.
#include "abi/integers.hpp"

#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "loader/failure.hpp"

using mpimux::Regions;

Regions mpimux_regions;

// Before glibc 2.33 it wraps at 4 GiB. A wrong answer costs only speed.
static std::size_t heap_size() {
#if __GLIBC_PREREQ(2, 33)
  return mallinfo2().arena;
#else
  return static_cast<unsigned>(mallinfo().arena);
#endif
}

std::uintptr_t mpimux_heap_start() noexcept {
  static const std::uintptr_t start = [] {
    // Just before the heap, as the first such integer is a null handle in MPICH. It may have grown already.
    const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
    const std::uintptr_t first = (end - heap_size() - 8) & ~std::uintptr_t{7};
    // Without position independence the heap may lie among MPICH's handles, which start at 2^31.
    constexpr std::uintptr_t size = 8 * std::uintptr_t{Regions::near_count};
    const bool is_clear = first > UINT32_MAX || (first >= Regions::first_integer && first + size <= 1U << 31);
    return is_clear && first < end ? first : std::uintptr_t{1} << 62;
  }();
  return start;
}

namespace {

// The first integer is a null handle in MPICH, and stays unused.
int number_singly(std::uintptr_t handle) {
  constexpr std::uint32_t room = Regions::first_near - Regions::first_single;
  static auto& numbers = *new std::unordered_map<std::uintptr_t, std::uint32_t>;
  std::uintptr_t*& singles = mpimux_regions.singles;
  if (singles == nullptr) singles = static_cast<std::uintptr_t*>(std::calloc(room, sizeof *singles));
  const std::uint32_t number = numbers.try_emplace(handle, numbers.size() + 1).first->second;
  if (singles == nullptr || number == room)
    mpimux::loader::fail("the back end has had objects at more addresses than 32-bit handles can name.");
  if (singles[number] == 0) singles[number] = handle;
  return static_cast<int>(Regions::first_single + number);
}

}  // namespace

int mpimux_integer_of(std::uintptr_t handle) noexcept {
  static std::mutex mutex;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): MPI_Comm_toint and its kin have no way to fail
  static auto& numbers = *new std::unordered_map<std::uintptr_t, std::uint32_t>;
  static std::uint32_t last = Regions::first_integer >> Regions::place_bits;
  const std::uintptr_t start = handle & ~Regions::place_mask;
  const std::lock_guard lock(mutex);
  if (last + 1 == mpimux_regions.starts.size() && !numbers.contains(start)) return number_singly(handle);
  std::uint32_t& region = numbers[start];
  if (region == 0) {
    // MPICH's null handles are the multiples of 2^26.
    last += (last + 1) % (1U << (26 - Regions::place_bits)) == 0 ? 2 : 1;
    mpimux_regions.starts[region = last] = start;
  }
  mpimux_regions.recent[(handle >> 13) % mpimux_regions.recent.size()].store(region,
                                                                             std::memory_order_release);
  return static_cast<int>(region << Regions::place_bits | (handle & Regions::place_mask) >> 3);
}
