// Brings the converters and the generated adapters together.
#pragma once

#include "dispatch/lengths.hpp"
#include "translate/callbacks.hpp"
#include "translate/manual.hpp"
#include "translate/pointers.hpp"

namespace mpimux::translate {

using namespace length;  // functions.def names these unqualified

#include "generated/adapters.inc"

// An adapter for each function that the link's callee has.
template <class Link>
Table make_adapters() {
  Table table{};
  fill_generated<Link>(table);
  for (const Function function : all_functions) {
    if (Link::callee[function] == nullptr) table[function] = nullptr;
  }
  fill_manual<Link>(table);
  return table;
}

}  // namespace mpimux::translate
