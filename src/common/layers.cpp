// Links the layers into chains.
#include "common/layers.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <tuple>

#include "loader/failure.hpp"

namespace mpimux {

Table back_end, with_emulation;

namespace {

std::mutex mutex;
void (*report_change)(Function) = nullptr;

// Sorted by function and stage, once they are linked. Never destroyed: MPI may be called from exit handlers.
std::vector<Layer>& layers() {
  static auto& all = *new std::vector<Layer>;
  return all;
}

std::span<const Layer> layers_of(Function function) {
  struct ByFunction {
    bool operator()(const Layer& layer, Function wanted) const { return layer.function < wanted; }
    bool operator()(Function wanted, const Layer& layer) const { return wanted < layer.function; }
  };
  const auto [first, last] = std::equal_range(layers().begin(), layers().end(), function, ByFunction{});
  return {first, last};
}

// From the back end outward, so that a thread that is in the chain always finds a whole one below it.
template <class IsOpen>
void link(Function function, IsOpen is_open) {
  void* below = back_end[function];
  for (const Layer& layer : layers_of(function)) {
    if (layer.next != nullptr) redirect(*layer.next, below);
    if (layer.late == nullptr || is_open(layer.late)) below = layer.entry;
  }
  redirect(with_emulation[function], below);
}

}  // namespace

void add_layer(const Layer& layer) { layers().push_back(layer); }

void link_layers(void (*on_change)(Function)) {
  const auto place = [](const Layer& layer) { return std::tuple(layer.function, layer.stage); };
  auto& all = layers();
  std::sort(all.begin(), all.end(), [&](auto& a, auto& b) { return place(a) < place(b); });
  const auto twin =
      std::adjacent_find(all.begin(), all.end(), [&](auto& a, auto& b) { return place(a) == place(b); });
  if (twin != all.end())
    throw loader::Failure(mpi_name(twin->function),
                          " has two layers in one stage. Report this fault of mpimux.");
  for (const Function function : all_functions) link(function, [](const LateRoute*) { return false; });
  report_change = on_change;
}

bool may_change(Function function) {
  const auto chain = layers_of(function);
  return std::any_of(chain.begin(), chain.end(), [](const Layer& layer) { return layer.late != nullptr; });
}

void LateRoute::set(bool opens) {
  const std::lock_guard lock(mutex);
  if (is_open_ == opens) return;
  for (const Layer& layer : layers()) {
    if (layer.late != this) continue;
    link(layer.function, [&](const LateRoute* route) { return route == this ? opens : route->is_open(); });
    report_change(layer.function);
  }
  // Last, so that a thread that finds it open can rely on every slot.
  is_open_ = opens;
}

}  // namespace mpimux
