// Maps between functions and their symbol names.
#include "dispatch/table.hpp"

#include <algorithm>

namespace mpimux {
namespace {

// Characters, not pointers, so that loading the library relocates nothing here.
constexpr char names[function_count][40] = {
#define MPIMUX_FUNCTION(name) "PMPI_" #name,
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
};

}  // namespace

const char* pmpi_name(Function function) { return names[static_cast<std::size_t>(function)]; }
const char* mpi_name(Function function) { return pmpi_name(function) + 1; }

std::optional<Function> find_function(std::string_view symbol) {
  if (symbol.starts_with("PMPI_")) symbol.remove_prefix(1);
  if (!symbol.starts_with("MPI_")) return std::nullopt;
  const auto* found =
      std::lower_bound(all_functions.begin(), all_functions.end(), symbol,
                       [](Function each, std::string_view name) { return mpi_name(each) < name; });
  if (found == all_functions.end() || mpi_name(*found) != symbol) return std::nullopt;
  return *found;
}

}  // namespace mpimux
