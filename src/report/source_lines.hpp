// Finds a place's file and line in a program's debug information.
#pragma once

#include <cstdint>
#include <string>

namespace mpimux::report {

// "solver.c:42" for the call that returns to this offset. Empty without debug information.
std::string source_line(const std::string& file, std::uint64_t return_offset);

}  // namespace mpimux::report
