// Brings the converters and the generated adapters together.
#pragma once

#include "common/lengths.hpp"
#include "translate/callbacks.hpp"
#include "translate/jumping.hpp"
#include "translate/pointers.hpp"
#include "translate/special_cases.hpp"

namespace mpimux::translate {

using namespace length;  // functions.def names these unqualified

#include "generated/adapters.inc"

inline void drop_lacking(Table& table, const Table& callee) {
  for (const Function function : all_functions) {
    if (callee[function] == nullptr) table[function] = nullptr;
  }
}

// An adapter for each function that the link's callee has.
template <class Link>
Table make_adapters() {
  Table table{};
  fill_generated<Link>(table);
  drop_lacking(table, Link::callee);
  fill_special_case<Link>(table);
  return table;
}

// The same, only for the functions that programs call in loops. Others may take two hops.
template <class Link>
Table make_fused_adapters() {
  Table table{};
  fill_fused<Link>(table);
  table[Function::Type_size] = special_case::type_size<Link, Function::Type_size>();
  drop_lacking(table, Link::callee);
  return table;
}

// The same, for those that can end in a jump; see common/jumps.hpp.
template <class Link>
Table make_jumping_adapters() {
  Table table{};
  fill_jumping<Link>(table);
  table[Function::Type_size] = special_case::type_size<Link, Function::Type_size, true>();
  drop_lacking(table, Link::callee);
  return table;
}

}  // namespace mpimux::translate
