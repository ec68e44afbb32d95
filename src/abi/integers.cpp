// Gives out the regions, and numbers the addresses that find theirs taken.
#include "abi/integers.hpp"

#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "loader/failure.hpp"

using mpimux::Regions;

Regions mpimux_regions;

namespace {

bool can_be_direct(std::uintptr_t address) {
  // The predefined handles lie in the first region, and MPICH's null handles are the multiples of 2^26.
  const std::uint32_t region = mpimux::direct_candidate(address) >> Regions::place_bits;
  const bool is_reserved = region % (1U << (26 - Regions::place_bits)) == 0;
  return !is_reserved && address % 8 == 0 && address >= 8U << Regions::place_bits;
}

// The first number would be a null handle in MPICH, and stays unused.
int number_singly(std::uintptr_t handle) {
  static auto& numbers = *new std::unordered_map<std::uintptr_t, std::uint32_t>;
  std::uintptr_t*& singles = mpimux_regions.singles;
  if (singles == nullptr)
    singles = static_cast<std::uintptr_t*>(std::calloc(Regions::single_count, sizeof *singles));
  const std::uint32_t number = numbers.try_emplace(handle, numbers.size() + 1).first->second;
  if (singles == nullptr || number == Regions::single_count)
    mpimux::loader::fail("the back end has had objects at more addresses than 32-bit handles can name.");
  if (singles[number] == 0) singles[number] = handle;
  return static_cast<int>(Regions::first_single + number);
}

}  // namespace

int mpimux_integer_of(std::uintptr_t handle) noexcept {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!can_be_direct(handle)) return number_singly(handle);
  const std::uint32_t integer = mpimux::direct_candidate(handle);
  const std::uintptr_t offset = handle - 8 * std::uintptr_t{integer};
  std::uintptr_t& owner = mpimux::offset_for(integer);
  if (owner == 0) __atomic_store_n(&owner, offset, __ATOMIC_RELAXED);
  return owner == offset ? static_cast<int>(integer) : number_singly(handle);
}
