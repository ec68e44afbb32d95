// Words for the texts of findings.
#pragma once

#include <string>

#include "abi/kinds.hpp"

namespace mpimux::check {

// Null if that kind has no such constant.
template <class Kind>
const char* name_of_constant(std::intptr_t value) {
  for (const Constant& row : Kind::constants) {
    if (row.standard == value) return row.name;
  }
  return nullptr;
}

inline std::string word(std::string_view text) { return std::string(text); }
inline std::string word(std::integral auto number) { return std::to_string(number); }

template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string words(Parts... parts) {
  return (word(parts) + ...);
}

}  // namespace mpimux::check
