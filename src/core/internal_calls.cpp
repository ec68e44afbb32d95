// Keeps mpimux's own calls from all wrappers, also from those that sit below the adapter.
#include "core/internal_calls.hpp"

#include "common/gates.hpp"
#include "common/internal_calls.hpp"
#include "common/own_datatypes.hpp"
#include "common/unrelayed_callback.hpp"

mpimux::Table mpimux::internal_calls;
void (*mpimux::on_own_datatype)(MPI_Datatype) = nullptr;
std::atomic<void*> mpimux::unrelayed_callback = nullptr;

namespace mpimux::core {
namespace {

using Hiding = Gates<Route>;
Table marked_entries;

// The constructor of a library that was loaded earlier may have built the route already.
[[gnu::constructor]] void point_at_stubs() {
  if (internal_calls.Init != nullptr) return;
  for (const Function function : all_functions) internal_calls[function] = stub_of(function, true);
}

}  // namespace

void hide_internal_calls(Table& callee, const Table& unwrapped, const Table& wrapped) {
  Hiding::exits = &callee;
  Hiding::past = unwrapped;
  Hiding::usual = wrapped;
  marked_entries = Hiding::marked_entries();
  // Emulation turns one call into others, so any gate may be needed at once.
  for (const Function function : all_functions) Hiding::put_gate(function);
}

void register_internal_calls() {
  if (Hiding::exits != nullptr) register_slots({&Hiding::shared_code, SlotTable::Entry::below});
  register_slots({&internal_calls, SlotTable::Entry::below, &marked_entries});
}

}  // namespace mpimux::core
