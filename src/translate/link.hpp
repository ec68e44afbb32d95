// A link joins a caller's ABI to a callee's. Every adapter has the same steps: make a converter for
// each parameter, check that all are `ready`, `call`, and `finish`.
#pragma once

#include "common/internal_calls.hpp"
#include "translate/callers.hpp"

namespace mpimux::translate {

// Composes, at compile time, the caller's map to the standard values with the callee's map from them.
template <class From, class To>
struct Link {
  using CallerAbi = From;
  using CalleeAbi = To;

  // What the adapters call. The core fills it.
  static inline Table callee{};

  template <class Kind>
  static Value<Standard, Kind> inward(Value<From, Kind> value) {
    if constexpr (std::is_same_v<From, Integers> && HandleKind<Kind>) {
      if constexpr (is_narrow<To, Kind>) return AsCallee<To>::template from_standard<Kind>(value);
      if (is_predefined(value)) [[likely]]
        return AsCallee<To>::template from_standard<Kind>(value);
      return from_integer(static_cast<int>(value));
    } else if constexpr (abi::VendorAbi<From> && HandleKind<Kind>) {
      return AsCaller<From>::template handle_for<To, Kind>(value);
    } else {
      return AsCallee<To>::template from_standard<Kind>(AsCaller<From>::template to_standard<Kind>(value));
    }
  }

  template <class Kind>
  static Value<From, Kind> outward(Value<To, Kind> value) {
    const auto standard = AsCallee<To>::template to_standard<Kind>(value);
    // A narrow handle of the back end is its own integer.
    if constexpr (std::is_same_v<From, Integers> && is_narrow<To, Kind>) return standard;
    return AsCaller<From>::template from_standard<Kind>(standard);
  }
};

template <class Link>
concept FromVendor = abi::VendorAbi<typename Link::CallerAbi>;
template <class Link>
concept ToVendor = abi::VendorAbi<typename Link::CalleeAbi>;
// The caller is C or Fortran with the standard ABI, and so the callee is a vendor.
template <class Link>
concept FromStandard = !FromVendor<Link>;

template <class Link, class Kind>
using Caller = Value<typename Link::CallerAbi, Kind>;
template <class Link, class Kind>
using Callee = Value<typename Link::CalleeAbi, Kind>;

// The callee's value does not fit in the caller's variable.
template <class Link, class Kind>
concept Wider = sizeof(Callee<Link, Kind>) > sizeof(Caller<Link, Kind>);

template <class Link, class Kind>
Callee<Link, Kind> inward(Caller<Link, Kind> value) {
  return Link::template inward<Kind>(value);
}
template <class Link, class Kind>
Caller<Link, Kind> outward(Callee<Link, Kind> value) {
  return Link::template outward<Kind>(value);
}

// A caller's value as mpi.h has it.
template <class Link, class Kind>
auto standard(Caller<Link, Kind> value) {
  return (typename Kind::Type)(AsCaller<typename Link::CallerAbi>::template to_standard<Kind>(value));
}

// A standard error code as the caller has it, and a code of the callee's as mpi.h has it.
template <class Link>
int error_for_caller(int standard_code) {
  return AsCaller<typename Link::CallerAbi>::template from_standard<kind::ErrorCode>(standard_code);
}
template <class Link>
int standard_error(int callee_code) {
  return AsCallee<typename Link::CalleeAbi>::template to_standard<kind::ErrorCode>(callee_code);
}

// The codes that the program adds are numbered for the caller.
template <class Link>
auto& added_errors() {
  if constexpr (FromVendor<Link>) {
    return AsCaller<typename Link::CallerAbi>::errors();
  } else {
    return *error_codes<typename Link::CalleeAbi>;
  }
}

// A quick converter serves the common case without a call, so that the adapter saves no registers.
// When it is not ready, the general adapter takes over.
// An array of statuses is quick when it is ignored, and has a path of its own when it is short.
enum class Path { quick, short_array, general };

struct Converter {
  // A general converter is unready only when memory has run out.
  static constexpr bool ready() { return true; }
  static void done() {}
  static void failed(int /*callee_code*/) {}
};

template <class... Converters>
bool ready(Converters&... converters) {
  return (converters.ready() && ...);
}

template <class Link, Function function, class Result = int, class... Arguments>
Result call(Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(Link::callee[function])(arguments...);
}

template <class Link>
[[gnu::cold, gnu::noinline]] int outward_error(int code) noexcept {
  return outward<Link, kind::ErrorCode>(code);
}

// A converter that has nothing to do after the call keeps Converter's own `done`.
template <class Converter>
concept DoneByCall = requires {
  Converter::done();
};

template <class Link, class... Converters>
int finish(int code, Converters&... converters) {
  if (code == MPI_SUCCESS) [[likely]] {
    (converters.done(), ...);
    if constexpr (!(DoneByCall<Converters> && ...)) {
      // Making an integer of a handle may take a call, across which the compiler would save the callee's
      // zero.
      int success = MPI_SUCCESS;
      if constexpr (FromVendor<Link> && Wider<Link, kind::Comm>) asm volatile("" : "+r"(success));
      return success;
    }
  } else {
    // In memory, so that no register is saved for it.
    const std::conditional_t<(DoneByCall<Converters> && ...), int, volatile int> kept = code;
    (converters.failed(kept), ...);
    code = outward_error<Link>(kept);
  }
  // With one exit the callee's zero stays in its register, and is not made again. Fortran's glue goes on
  // from here, and gains by knowing the code.
  if constexpr (!std::is_same_v<typename Link::CallerAbi, Integers>) asm("" : "+r"(code));
  return code;
}

// A pointer that waits in memory during the call. That is cheaper than a register that has to be saved, and
// free for an argument that came on the stack.
template <class Target>
Target* read_again(Target* const& pointer) {
  asm("" : "+m"(const_cast<Target*&>(pointer)));
  return pointer;
}

template <class Target>
Target* unless_null(const void* given, Target* own) {
  return __builtin_expect(given != nullptr, true) ? own : nullptr;
}

template <class Link>
[[gnu::cold, gnu::noinline]] int raise_no_memory(MPI_Comm comm) {
  internal_calls.Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
  return error_for_caller<Link>(MPI_ERR_NO_MEM);
}
template <class Link>
int out_of_memory() {
  return raise_no_memory<Link>(MPI_COMM_WORLD);
}
template <class Link>
int out_of_memory(Caller<Link, kind::Comm> comm) {
  return raise_no_memory<Link>(standard<Link, kind::Comm>(comm));
}

}  // namespace mpimux::translate
