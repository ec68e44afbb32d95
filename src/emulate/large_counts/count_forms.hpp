// One rank may call a collective's large-count form and another the plain one. So where the large-count form
// is emulated, both take the same steps.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

// `Body` gets a function with the plain form's parameters, and then the arguments of either form.
template <auto plain, auto large, class Body>
void supply_count_forms(Body /*body*/) {
  if (!lacks(with_emulation.*large)) return;
  static std::remove_reference_t<decltype(with_emulation.*plain)> plain_below = nullptr;
  const auto either = [](auto... arguments) { return Body{}(plain_below, arguments...); };
  define(with_emulation.*large, either);
  add_layer({function_at(with_emulation.*plain), Stage::count_forms,
             address_of(entry_for(with_emulation.*plain, either)), reinterpret_cast<void**>(&plain_below)});
}

}  // namespace mpimux::emulate
