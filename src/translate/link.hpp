// A link joins a caller's ABI to a callee's. Every adapter has the same steps: make a converter for
// each parameter, check that all are `ready`, `call`, and `finish`.
#pragma once

#include "dispatch/table.hpp"
#include "translate/values.hpp"

namespace mpimux::translate {

// From the standard ABI to a back end.
template <class VendorAbi>
struct BackEndLink {
  using Vendor = VendorAbi;
  using CallerAbi = Standard;
  using CalleeAbi = Vendor;

  static inline Table callee{};

  static ErrorCodes& errors() { return *error_codes<Vendor>; }

  template <class Kind>
  static auto inward(Value<Standard, Kind> value) {
    return to_vendor<Vendor, Kind>(value);
  }
  template <class Kind>
  static auto outward(Value<Vendor, Kind> value) {
    return to_standard<Vendor, Kind>(value);
  }

  // Between the caller's way of holding a value and the standard ABI's.
  template <class Kind>
  static auto widen(Value<Standard, Kind> value) {
    return value;
  }
  static std::intptr_t narrow(std::intptr_t handle) { return handle; }

  // A plain request is neither null nor kept, and is quick to convert.
  static bool is_plain(std::intptr_t request) { return request >= Standard::predefined_limit; }
  static auto plain(std::intptr_t request) { return static_cast<Value<Vendor, kind::Request>>(request); }
};

template <class Link>
concept ToBackEnd = std::is_base_of_v<Standard, typename Link::CallerAbi>;

// See integer_link.hpp.
template <class Link>
concept FromIntegers = ToBackEnd<Link> && !std::is_same_v<typename Link::CallerAbi, Standard>;

template <class Link>
concept FromProgram = !ToBackEnd<Link>;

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
  if constexpr (ToBackEnd<Link>) {
    return (typename Kind::Type)(Link::template widen<Kind>(value));
  } else {
    return (typename Kind::Type)(inward<Link, Kind>(value));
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

template <class Link, class... Converters>
int finish(int code, Converters&... converters) {
  if (code == MPI_SUCCESS) [[likely]] {
    (converters.done(), ...);
  } else {
    (converters.failed(code), ...);
    code = outward_error<Link>(code);
  }
  // With one exit the callee's zero stays in its register, and is not made again. Fortran's glue goes on
  // from here, and gains by knowing the code.
  if constexpr (!FromIntegers<Link>) asm("" : "+r"(code));
  return code;
}

template <class Link>
[[gnu::cold, gnu::noinline]] int raise_no_memory(MPI_Comm comm) {
  own.Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
  return ToBackEnd<Link> ? MPI_ERR_NO_MEM : outward_error<Link>(MPI_ERR_NO_MEM);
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
