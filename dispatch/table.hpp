// Names the MPI functions, and holds one pointer for each.
#pragma once

#include <mpi.h>

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mpimux {

enum class Function : std::uint16_t {
#define MPIMUX_FUNCTION(name) name,
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
  count
};

inline constexpr std::size_t function_count = static_cast<std::size_t>(Function::count);

inline constexpr auto all_functions = [] {
  std::array<Function, function_count> all{};
  for (std::size_t i = 0; i < function_count; ++i) all[i] = static_cast<Function>(i);
  return all;
}();

struct FunctionSet : std::bitset<function_count> {
  [[nodiscard]] bool has(Function function) const { return test(static_cast<std::size_t>(function)); }
  void add(Function function) { set(static_cast<std::size_t>(function)); }
  void add(std::initializer_list<Function> functions) {
    for (const Function function : functions) add(function);
  }
};

const char* mpi_name(Function function);   // "MPI_Send"
const char* pmpi_name(Function function);  // "PMPI_Send"

// Takes either name.
std::optional<Function> find_function(std::string_view symbol);

template <class Signature>
void* address_of(Signature* function) {
  return reinterpret_cast<void*>(function);
}

// Called by name, `table.Send(...)`, and filled by index, `table[function] = address`.
struct Table {
#define MPIMUX_FUNCTION(name) decltype(&PMPI_##name) name;
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION

  void*& operator[](Function function) {
    return reinterpret_cast<void**>(this)[static_cast<std::size_t>(function)];
  }
  void* operator[](Function function) const {
    return reinterpret_cast<void* const*>(this)[static_cast<std::size_t>(function)];
  }
};

}  // namespace mpimux
