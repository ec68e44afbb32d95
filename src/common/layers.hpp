// What lies between the wrappers and the back end: for each function, a chain of layers.
//
// A layer's place in its chain follows from its stage, so the order in which layers are added has no effect.
#pragma once

#include <atomic>
#include <vector>

#include "dispatch/table.hpp"

namespace mpimux {

// In the standard ABI. `back_end` is the end of each chain, and `with_emulation` its start.
[[gnu::visibility("hidden")]] extern Table back_end, with_emulation;

// From the back end outward. A function has at most one layer in each.
enum class Stage : std::uint8_t {
  agreement,      // stops a job whose ranks have different routes
  info_objects,   // gives the back end its own copies of mpimux's info objects
  error_routing,  // takes an error to the handler that MPI 5.0 names
  any_time,       // serves a call before the back end's start or after its end
  repair,         // corrects a call that the back end has
  shielding,      // hides a request of the back end's within an emulated one
  emulation,      // supplies a call, or a part of one, that the back end lacks
  count_forms,    // lets a plain collective meet another rank's large-count form
  bookkeeping,    // notes what a call has made or ended
  requests,       // tells what is attached to a request of its start and its end
  jumps,          // notices that errors may start to return
  explanations    // names the cause of a failure
};

// Layers of busy functions, which join their chains only while a feature is in use.
class LateRoute {
 public:
  void open() {
    if (!is_open()) set(true);
  }
  void close() { set(false); }
  [[nodiscard]] bool is_open() const { return is_open_.load(std::memory_order_acquire); }

 private:
  void set(bool opens);
  std::atomic<bool> is_open_ = false;
};

struct Layer {
  Function function;
  Stage stage;
  void* entry;
  void** next = nullptr;            // where the layer looks for the one below; null if it calls none
  const LateRoute* late = nullptr;  // null if it is always in the chain
};

// For a pointer that other threads call through with plain reads. Each gets the old target or the new one,
// and both are right, so ThreadSanitizer is not told of the write.
__attribute__((no_sanitize("thread"))) inline void redirect(void*& pointer, void* target) {
  __atomic_store_n(&pointer, target, __ATOMIC_RELEASE);
}

// Only before link_layers.
void add_layer(const Layer& layer);

// Fills `with_emulation`. From then on `on_change` hears of each function that a LateRoute has changed there.
void link_layers(void (*on_change)(Function));

// Whether a LateRoute may change the start of the function's chain.
bool may_change(Function function);

// `entry` is a member of `with_emulation`.
template <class Entry>
Function function_at(Entry& entry) {
  return static_cast<Function>(reinterpret_cast<void**>(&entry) - reinterpret_cast<void**>(&with_emulation));
}

}  // namespace mpimux
