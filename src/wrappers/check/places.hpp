// Names the places of findings, and passes them between processes.
#pragma once

#include <span>

#include "wrappers/check/findings.hpp"

namespace mpimux::check {

// "solve(int) (solver.cpp:42)", or as much of it as the file tells. One thread at a time.
const std::string& name_of(const Place& place);

// A place as fields of a line, each with a tab before it; and back.
inline constexpr std::size_t fields_of_a_place = 4;
std::string as_fields(const Place& place);
const Place* place_in(std::span<const std::string> fields);

}  // namespace mpimux::check
