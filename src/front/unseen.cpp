// Own calls set a flag of their thread, which a gate in front of each wrapped function reads.
#include "front/unseen.hpp"

#include <utility>

namespace mpimux::front {
namespace {

thread_local bool in_own_call = false;
Table plain_own, native_side, wrapped_side;

class OwnCall {
 public:
  OwnCall() : outer_(std::exchange(in_own_call, true)) {}
  OwnCall(const OwnCall&) = delete;
  OwnCall& operator=(const OwnCall&) = delete;
  ~OwnCall() { in_own_call = outer_; }

 private:
  bool outer_;
};

// The standard's signature serves for the vendor's too: each argument takes one register in both.
template <Function function, class Result, class... Arguments>
struct Forwarders {
  static Result flag(Arguments... arguments) {
    const OwnCall scope;
    return reinterpret_cast<Result (*)(Arguments...)>(plain_own[function])(arguments...);
  }
  static Result gate(Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>((in_own_call ? native_side : wrapped_side)[function])(
        arguments...);
  }
};

template <Function function, class Result, class... Arguments>
Forwarders<function, Result, Arguments...> forwarders_for(Result (*)(Arguments...));
template <Function function>
Forwarders<function, int, int> forwarders_for(int (*)(int, ...));

void put(Function function, void* flag, void* gate, Table& callee) {
  own[function] = flag;
  if (wrapped_side[function] != native_side[function]) callee[function] = gate;
}

}  // namespace

void hide_own_calls(Table& callee, const Table& native, const Table& wrapped) {
  plain_own = own;
  native_side = native;
  wrapped_side = wrapped;
#define MPIMUX_FUNCTION(name)                                                    \
  {                                                                              \
    using Pair = decltype(forwarders_for<Function::name>(own.name));             \
    put(Function::name, address_of(Pair::flag), address_of(Pair::gate), callee); \
  }
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
}

}  // namespace mpimux::front
