// Reads and makes info objects.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "emulate/support.hpp"

namespace mpimux::emulate {

using Hints = std::vector<std::pair<std::string, std::string>>;

// Those that every MPI has (MPI 5.0, section 11.4.3).
inline constexpr std::pair memory_kinds{"mpi_memory_alloc_kinds", "mpi,system"};

void make_info(const Hints& hints, MPI_Info* info);
std::optional<std::string> hint(MPI_Info info, const char* key);

// `room` counts the terminator, and becomes the room that the whole text needs.
inline void copy_string(std::string_view text, int* room, char* to) {
  if (*room > 0) to[text.copy(to, *room - 1)] = '\0';
  *room = static_cast<int>(text.size()) + 1;
}

}  // namespace mpimux::emulate
