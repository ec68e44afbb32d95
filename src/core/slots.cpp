// Fills the registered tables of slots.
#include "core/slots.hpp"

#include <mutex>

#include "common/layers.hpp"
#include "core/internal_calls.hpp"
#include "core/jumps.hpp"
#include "core/wrappers.hpp"

namespace mpimux::core {
namespace {

using Entry = SlotTable::Entry;

struct Registry {
  std::vector<SlotTable> tables;
  std::vector<void (*)(const Connection&)> waiting;
  const Route* route = nullptr;  // null until it is installed
};

// Never held while the dynamic linker is called: a front's constructor takes it under that one's lock.
std::mutex mutex;

// Never destroyed: MPI may be called from exit handlers.
Registry& registry() {
  static auto& all = *new Registry;
  return all;
}

bool enters_wrapper(const SlotTable& table, Function function) {
  return is_wrapped(function) && (table.entry == Entry::mpi ||
                                  (table.entry == Entry::pmpi && registry().route->interposed.has(function)));
}

void* target_for(const SlotTable& table, Function function) {
  const Route& route = *registry().route;
  if (table.entry == Entry::back_end) return (*route.callee)[function];
  void* standard = enters_wrapper(table, function)
                       ? route.wrapped[function]
                       : __atomic_load_n(&with_emulation[function], __ATOMIC_ACQUIRE);
  const bool is_free = standard == back_end[function];
  for (const Table* path : {is_free && is_jumping() ? table.jumping : nullptr,
                            is_free ? table.straight : nullptr, table.through_standard}) {
    if (path != nullptr && (*path)[function] != nullptr) return (*path)[function];
  }
  return standard;
}

}  // namespace

void register_slots(const SlotTable& table) {
  const std::lock_guard lock(mutex);
  registry().tables.push_back(table);
  for (const Function function : all_functions)
    publish((*table.slots)[function], target_for(table, function));
}

void refill(Function function) {
  const std::lock_guard lock(mutex);
  for (const SlotTable& table : registry().tables) {
    // A wrapper stays where it is, and reaches the new chain through PMPI_X.
    if (table.entry != Entry::back_end && !enters_wrapper(table, function))
      redirect((*table.slots)[function], target_for(table, function));
  }
}

void install(const Route& route) {
  std::unique_lock lock(mutex);
  registry().route = &route;
  const auto waiting = std::move(registry().waiting);
  lock.unlock();
  register_internal_calls();
  register_slots({&below_wrappers, Entry::below, nullptr, nullptr, &route.jumping});
  register_slots({&mpimux_slots.pmpi, Entry::pmpi, nullptr, nullptr, &route.jumping});
  register_slots({&mpimux_slots.mpi, Entry::mpi, nullptr, nullptr, &route.jumping});
  for (const auto connect : waiting) connect(route.connection);
}

void when_installed(void (*connect)(const Connection&)) {
  std::unique_lock lock(mutex);
  const Route* route = registry().route;
  if (route == nullptr) return registry().waiting.push_back(connect);
  lock.unlock();
  connect(route->connection);
}

bool is_wrapped(Function function) { return registry().route->wrapped[function] != nullptr; }

void* standard_stub(Function function, bool profiling) { return stub_of(function, profiling); }

}  // namespace mpimux::core
