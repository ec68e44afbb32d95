// The glue may be loaded before the route is installed, or after. Whichever comes second joins the two.
#include "front/shortcuts.hpp"

#include <mutex>

std::atomic<void*> mpimux_unrelayed_callback = nullptr;

namespace mpimux::front {
namespace {

// Not the route's: the glue asks under the dynamic linker's lock, for which a thread that holds that one may
// wait.
std::mutex mutex;
AdapterState offered{};
FunctionSet closed;
Table* glue_table = nullptr;
void (*prepare_glue)(const AdapterState&) = nullptr;

void join(std::unique_lock<std::mutex>& lock) {
  if (offered.abi == nullptr || glue_table == nullptr) return;
  lock.unlock();
  prepare_glue(offered);
  lock.lock();
  for (const Function function : all_functions) {
    if (offered.only_adapted.has(function) && !closed.has(function))
      publish((*glue_table)[function], stub_of(function, false));
  }
}

}  // namespace

void offer_shortcuts(const AdapterState& state) {
  std::unique_lock lock(mutex);
  offered = state;
  join(lock);
}

void close_shortcut(Function function) {
  const std::lock_guard lock(mutex);
  closed.add(function);
  if (glue_table != nullptr) publish((*glue_table)[function], nullptr);
}

}  // namespace mpimux::front

void mpimux_ask_for_shortcuts(mpimux::Table* open, void (*prepare)(const mpimux::AdapterState&)) {
  using namespace mpimux::front;
  std::unique_lock lock(mutex);
  glue_table = open;
  prepare_glue = prepare;
  join(lock);
}
