// Defines install_shortcuts. Each vendor's source file instantiates it, so that they compile in parallel.
#pragma once

#include "fortran/attributes.hpp"
#include "fortran/names.hpp"
#include "fortran/sections.hpp"
#include "fortran/shortcuts.hpp"
#include "fortran/strings.hpp"
#include "translate/adapters.hpp"
#include "translate/integer_link.hpp"

namespace mpimux::fortran {

// Asked at each call, since emulation may wake, and some tools rewrite this library's imports as they run.
template <class Imported>
bool is_open(Function function, Imported* imported) {
  return __atomic_load_n(&open_shortcuts[function], __ATOMIC_ACQUIRE) == address_of(imported);
}

// Not a tail call, for which the compiler would copy the arguments on the stack before the test.
template <class... Arguments>
void detour(void (*general)(Arguments...), Arguments... arguments) {
  general(arguments...);
  asm("");
}

// Fortran has no way to pass a null address for a scalar, so the adapter need not look for one.
inline void* present(void* scalar) {
  if (scalar == nullptr) __builtin_unreachable();
  return scalar;
}

template <auto adapter>
int call_adapter(auto... arguments) {
  return [&]<class... Parameters>(int (*)(Parameters...)) {
    return adapter((Parameters)(arguments)...);
  }(adapter);
}

template <class Glue>
void switch_to(Glue*& slot, Glue* shortcut, bool open) {
  if (open) __atomic_store_n(&slot, shortcut, __ATOMIC_RELAXED);
}

}  // namespace mpimux::fortran

using namespace mpimux;
using namespace mpimux::fortran;
using namespace mpimux::length;

#include "generated/shortcuts.inc"

template <class Vendor>
void mpimux::fortran::install_shortcuts(const AdapterState& state) {
  using Link = translate::IntegerLink<Vendor>;
  Link::callee = *state.callee;
  translate::bind_values<Vendor>(state.find, kind::WithConstants{});
  translate::error_codes<Vendor> = static_cast<translate::ErrorCodes*>(state.error_codes);
  switch_to_shortcuts<Link>(state.only_adapted);
}
