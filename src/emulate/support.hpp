// What the features share: ways to put a body into the table, and to fail from inside one.
#pragma once

#include <atomic>
#include <climits>
#include <functional>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "common/layers.hpp"
#include "common/raise.hpp"
#include "emulate/emulate.hpp"
#include "emulate/features.hpp"

namespace mpimux::emulate {

// Emulation makes the call that stands for the program's through `with_emulation`, and all others through
// `internal_calls`.
const Surroundings& surroundings();
extern FunctionSet supplied;

// An error that a handler has already seen, on its way to the program.
struct Failed {
  int code;
};

inline void check(int code) {
  if (code != MPI_SUCCESS) throw Failed{code};
}
inline void require(bool holds, int error_class, MPI_Comm comm = MPI_COMM_NULL) {
  if (!holds) throw Failed{raise_error(error_class, comm)};
}
// For a legal call that cannot be done right.
[[noreturn]] inline void refuse(const char* cause, int error_class, MPI_Comm comm = MPI_COMM_NULL) {
  explain(cause);
  throw Failed{raise_error(error_class, comm)};
}
template <class... Targets>
void require_pointers(Targets*... pointers) {
  require(((pointers != nullptr) && ...), MPI_ERR_ARG);
}

// The result of a call whose last argument receives it.
template <class Result, class Call, class... Arguments>
Result result_of(Call call, Arguments... arguments) {
  Result result{};
  check(call(arguments..., &result));
  return result;
}

template <class Body>
int guarded(Body body) try {
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return MPI_SUCCESS;
  } else {
    return body();
  }
} catch (const Failed& failed) {
  return failed.code;
} catch (const std::bad_alloc&) {
  return raise_error(MPI_ERR_NO_MEM);
}

// In all of these, `entry` is a member of `with_emulation`.
template <class Entry>
bool lacks(Entry& entry) {
  return surroundings().lacking.has(function_at(entry));
}

template <class Entry>
void replace(Entry& entry, std::type_identity_t<Entry> replacement) {
  add_layer({function_at(entry), Stage::emulation, address_of(replacement)});
  supplied.add(function_at(entry));
}

template <class Entry>
void if_lacking(Entry& entry, std::type_identity_t<Entry> replacement) {
  if (lacks(entry)) replace(entry, replacement);
}

// Makes a function like `entry` of a lambda without captures, which may fail by `check` and `require`.
template <class Body, class... Arguments>
auto entry_for(int (* /*entry*/)(Arguments...), Body /*body*/) {
  return +[](Arguments... arguments) { return guarded([&] { return Body{}(arguments...); }); };
}

// Supplies a function that is lacking.
template <class Entry, class Body>
void define(Entry& entry, Body body) {
  if_lacking(entry, entry_for(entry, body));
}

// The same, by another function with the same parameters.
template <auto twin, class... Arguments>
void define_as(int (*&entry)(Arguments...)) {
  if_lacking(entry, [](Arguments... arguments) { return (with_emulation.*twin)(arguments...); });
}

// Puts a body into the function's chain. Its first argument is the layer below. Each lambda serves one
// function.
template <class Body, class... Arguments>
void wrap(Stage stage, int (*&entry)(Arguments...), Body /*body*/, const LateRoute* late = nullptr) {
  static int (*next)(Arguments...) = nullptr;
  const auto layer = +[](Arguments... arguments) {
    return guarded([&] { return Body{}(__atomic_load_n(&next, __ATOMIC_ACQUIRE), arguments...); });
  };
  add_layer({function_at(entry), stage, address_of(layer), reinterpret_cast<void**>(&next), late});
}

// The same body for several functions, given as members of Table.
template <auto... entries, class Body>
void wrap_each(Stage stage, Body /*body*/, const LateRoute* late = nullptr) {
  const auto wrap_one = [&]<auto entry>() {
    wrap(
        stage, with_emulation.*entry, [](auto... arguments) { return Body{}(arguments...); }, late);
  };
  (wrap_one.template operator()<entries>(), ...);
}

// The one argument of a call that has this type.
template <class Wanted, class... Arguments>
Wanted argument_of_type(Arguments... arguments) {
  return std::get<Wanted>(std::tuple{arguments...});
}

// State that is never destroyed, as MPI may be called from exit handlers.
template <class State>
State& the() {
  static auto& state = *new State;
  return state;
}

// Adds to an address that may be null, as MPI_BOTTOM is. MPI_IN_PLACE stays.
template <class Void>
Void* advanced(Void* address, MPI_Aint bytes) {
  return address == MPI_IN_PLACE ? address
                                 : reinterpret_cast<Void*>(reinterpret_cast<std::intptr_t>(address) + bytes);
}

inline bool fits(MPI_Count value) { return value == static_cast<int>(value); }

}  // namespace mpimux::emulate
