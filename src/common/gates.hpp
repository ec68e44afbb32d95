// Lets marked calls go past a wrapper that all others enter, where the two share the code before it.
//
//   marked(X) -> shared code -> gate(X) -> past[X]        any other call -> shared code -> gate(X) ->
//   usual[X]
#pragma once

#include "common/scoped_value.hpp"
#include "dispatch/slots.hpp"

namespace mpimux {

// A template only so that each library that uses it has its own.
template <class Owner>
class Gates {
 public:
  static inline Table shared_code{}, usual{}, past{};
  // What the shared code calls through. A gate is put there by the first marked call, and costs nothing
  // before.
  static inline Table* exits = nullptr;

  static Table marked_entries() {
    Table entries{};
#define MPIMUX_FUNCTION(name) add<Function::name>(entries, decltype(entries.name){});
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
    return entries;
  }

  static void put_gate(Function function) {
    if (usual[function] != past[function]) publish((*exits)[function], gates_[function]);
  }

 private:
  // Each integer or pointer takes one register in every ABI, so functions with as many arguments share this.
  template <class Result, class... Words>
  [[gnu::noinline]] static Result pass(Words... words, Function function, bool marks) {
    if (marks) put_gate(function);
    const Table& targets = marks ? shared_code : is_marked_ ? past : usual;
    // Calls that the program's callbacks make behind the gate are not marked.
    const ScopedValue mark(is_marked_, marks);
    return reinterpret_cast<Result (*)(Words...)>(targets[function])(words...);
  }

  template <Function function, bool marks, class Result, class... Words>
  static Result forward(Words... words) {
    return pass<Result, Words...>(words..., function, marks);
  }

  template <class>
  using Word = std::intptr_t;

  template <Function function, class Result, class... Arguments>
  static void add(Table& entries, Result (* /*signature*/)(Arguments...)) {
    entries[function] = address_of(forward<function, true, Result, Word<Arguments>...>);
    gates_[function] = address_of(forward<function, false, Result, Word<Arguments>...>);
  }
  template <Function function>
  static void add(Table& entries, int (* /*signature*/)(int, ...)) {
    add<function>(entries, static_cast<int (*)(int)>(nullptr));
  }

  static inline Table gates_{};
  static inline thread_local bool is_marked_ = false;
};

}  // namespace mpimux
