// Call sites: where in the program each call was made.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <string>
#include <unordered_map>

#include "dispatch/table.hpp"

// The return address, and the stack pointer as it was before the call.
#define MPIMUX_CALLER __builtin_return_address(0), __builtin_dwarf_cfa()

namespace mpimux::record {

struct Site {
  std::uintptr_t quick_address = 0;  // the address, unless `skip` or `is_in_mpi4py` is set
  std::uintptr_t address = 0;
  Function function = Function::count;
  // Not 0 if the site is in mpimux's own code, such as the Fortran glue: the size of that frame.
  std::uintptr_t skip = 0;
  std::uint64_t calls = 0, ticks = 0, bytes = 0;
  std::atomic<std::uint64_t> later_bytes = 0;  // of its persistent requests, which any thread may start
  std::uint64_t entry_head = 0;                // of its record in a trace
  int number = 0;

  const std::string* file = nullptr;
  std::uintptr_t offset = 0;
  bool is_in_mpi4py = false;
  bool is_in_script = false;  // and then the offset is a line
};

// One thread's sites.
class Sites {
 public:
  Site& find(Function function, void* return_address, void* stack) {
    const auto address = reinterpret_cast<std::uintptr_t>(return_address);
    Site* site = recent_[address % recent_size];
    if (site->quick_address == address && site->function == function) [[likely]]
      return *site;
    return find_slowly(function, address, static_cast<char*>(stack));
  }

  [[nodiscard]] const auto& all() const { return all_; }

 private:
  static constexpr std::size_t recent_size = 2048;

  [[gnu::noinline]] Site& find_slowly(Function function, std::uintptr_t address, char* stack) noexcept;
  [[gnu::noinline]] Site& look_up(Function function, std::uintptr_t address) noexcept;
  Site& in_script(Site& in_mpi4py);

  static inline Site none;
  std::array<Site*, recent_size> recent_ = [] {
    std::array<Site*, recent_size> empty{};
    empty.fill(&none);
    return empty;
  }();
  std::unordered_map<std::uintptr_t, Site> all_;
  std::map<std::tuple<const std::string*, int, Function>, Site*> in_scripts_;
};

}  // namespace mpimux::record
