// What the features share: ways to put a body into the table, and to fail from inside one.
#pragma once

#include <atomic>
#include <climits>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "dispatch/raise.hpp"
#include "emulate/emulate.hpp"

namespace mpimux::emulate {

// Emulation makes the call that stands for the program's through `self`, and all others through `own`.
[[gnu::visibility("hidden")]] extern Supplied supplied;
inline constexpr Table& self = supplied.functions;
extern Table native;  // the back end alone
const Surroundings& surroundings();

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
    return body(), MPI_SUCCESS;
  } else {
    return body();
  }
} catch (const Failed& failed) {
  return failed.code;
} catch (const std::bad_alloc&) {
  return raise_error(MPI_ERR_NO_MEM);
}

// `entry` is a member of `self`.
template <class Entry>
Function function_at(Entry& entry) {
  return static_cast<Function>(reinterpret_cast<void**>(&entry) - reinterpret_cast<void**>(&self));
}

template <class Entry>
bool lacks(Entry& entry) {
  return surroundings().lacking.has(function_at(entry));
}

template <class Entry>
void replace(Entry& entry, std::type_identity_t<Entry> replacement) {
  entry = replacement;
  supplied.emulated.add(function_at(entry));
}

template <class Entry>
void if_lacking(Entry& entry, std::type_identity_t<Entry> replacement) {
  if (lacks(entry)) replace(entry, replacement);
}

// Makes a function of a lambda without captures, which may fail by `check` and `require`.
template <class Body, class... Arguments>
int entry_for(Arguments... arguments) {
  return guarded([&] { return Body{}(arguments...); });
}

template <class Body, class... Arguments>
void define(int (*&entry)(Arguments...), Body /*body*/, bool even_if_present = false) {
  if (even_if_present || lacks(entry)) replace(entry, entry_for<Body, Arguments...>);
}

// The same for a lambda whose first argument is the function that it stands in front of. Each lambda serves
// one entry.
template <class Body, class... Arguments>
auto in_front_of(int (*entry)(Arguments...), Body /*body*/) {
  static int (*next)(Arguments...) = nullptr;
  next = entry;
  return +[](Arguments... arguments) { return guarded([&] { return Body{}(next, arguments...); }); };
}

template <class Entry, class Body>
void wrap(Entry& entry, Body body) {
  entry = in_front_of(entry, body);
}

// Wrappings of busy functions. They take effect when a feature is first used, so other programs pay nothing.
class Dormant {
 public:
  template <class Entry, class Body>
  void wrap(Entry& entry, Body body) {
    targets_[count_++] = {function_at(entry), address_of(in_front_of(entry, body))};
    supplied.movable.add(function_at(entry));
  }
  void wake();
  [[nodiscard]] bool is_awake() const { return awake_; }

 private:
  std::array<std::pair<Function, void*>, 16> targets_{};
  std::size_t count_ = 0;
  std::atomic<bool> awake_ = false;
};

// State that is never destroyed, as MPI may be called from exit handlers.
template <class State>
State& the() {
  static auto& state = *new State;
  return state;
}

inline bool fits(MPI_Count value) { return value == static_cast<int>(value); }

// In the order in which they are layered.
void supply_queries();
void supply_errors();
void supply_tool_events();
void supply_waiting();
void supply_nonblocking();
void supply_persistent_collectives();
void supply_partitioned();
void supply_large_counts();
void supply_large_constructors();
void supply_large_collectives();
void supply_packing();
void supply_communicators();
void supply_channels();
void supply_sessions();
void supply_buffers();
void repair_windows();
void supply_infos();

}  // namespace mpimux::emulate
