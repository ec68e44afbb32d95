// What all of the glue's converters share. Each is made from a Fortran argument, which is an address;
// gives the C argument with `get`; and writes results back in `done`.
#pragma once

#include MPIMUX_DIALECT
#include "common/internal_calls.hpp"

namespace mpimux::fortran {

template <class Kind>
using CHandle = Dialect::Abi::Handle<Kind>;

template <class Value = int>
Value& at(void* address) {
  return *static_cast<Value*>(address);
}

// A Fortran argument as mpi.h has it.
template <class Kind>
auto standard(void* argument) {
  if constexpr (HandleKind<Kind>) {
    return reinterpret_cast<typename Kind::Type>(
        Dialect::to_standard<Kind>(Dialect::to_c<Kind>(at(argument))));
  } else if constexpr (std::is_same_v<Kind, kind::Keyval>) {
    return static_cast<int>(Dialect::to_standard<Kind>(Dialect::keyval_to_c(at(argument))));
  } else {
    return static_cast<int>(Dialect::to_standard<Kind>(at(argument)));
  }
}

struct Converter {
  // The error class for which the call cannot be made, or 0.
  static constexpr int refusal() { return MPI_SUCCESS; }
  static void done(int /*code*/) {}
};

// The C function is declared with the standard's types, and may have a vendor's.
template <class Result, class Function, class... Arguments>
Result call(Function* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(reinterpret_cast<void*>(function))(arguments...);
}

[[gnu::cold, gnu::noinline]] inline int raise(int error_class) {
  internal_calls.Comm_call_errhandler(MPI_COMM_WORLD, error_class);
  return static_cast<int>(Dialect::from_standard<kind::ErrorCode>(error_class));
}

// In a shortcut the adapter has tested the code already, and a second copy of the ending shares that test.
template <bool in_shortcut = false, class Forward, class... Converters>
void finish(int* ierror, Forward forward, Converters&... converters) {
  int refused = MPI_SUCCESS;
  static_cast<void>((((refused = converters.refusal()) != MPI_SUCCESS) || ...));
  const auto give = [&](int code) {
    if (ierror != nullptr) [[likely]]
      *ierror = code;
  };
  if (refused != MPI_SUCCESS) [[unlikely]]
    return give(raise(refused));
  const auto end_with = [&](int code) {
    give(code);
    (converters.done(code), ...);
  };
  const int code = forward();
  if (in_shortcut && code == MPI_SUCCESS) [[likely]]
    return end_with(MPI_SUCCESS);
  end_with(code);
}

}  // namespace mpimux::fortran
