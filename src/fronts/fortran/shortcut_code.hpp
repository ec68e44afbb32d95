// Defines fill_shortcuts. Each vendor's source file instantiates it, so that they compile in parallel.
#pragma once

#include "fronts/fortran/attributes.hpp"
#include "fronts/fortran/names.hpp"
#include "fronts/fortran/sections.hpp"
#include "fronts/fortran/shortcuts.hpp"
#include "fronts/fortran/strings.hpp"
#include "translate/adapters.hpp"

namespace mpimux::fortran {

// A tool in C that is linked in or preloaded has taken the name MPI_X, and sees Fortran's calls too. Asked at
// each call, since some tools rewrite this library's imports as they run.
template <class Imported>
bool is_interposed(Function function, Imported* imported) {
  return standard_stubs[function] != address_of(imported);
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

}  // namespace mpimux::fortran

using namespace mpimux;
using namespace mpimux::fortran;
using namespace mpimux::length;

#include "generated/shortcuts.inc"

template <class Vendor>
void mpimux::fortran::fill_shortcuts(const core::Connection& connection, Forms& forms) {
  using Link = translate::Link<abi::Integers, Vendor>;
  translate::bind_values<Vendor>(connection.library, kind::WithConstants{});
  translate::error_codes<Vendor> = connection.error_codes;
  core::register_slots({&Link::callee, core::SlotTable::Entry::back_end});
  fill_generated_shortcuts<Link>(forms);
  translate::drop_lacking(forms.plain, Link::callee);
  translate::drop_lacking(forms.f08, Link::callee);
}
