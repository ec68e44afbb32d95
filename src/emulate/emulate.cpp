// Layers the features over the back end.
#include "dispatch/slots.hpp"
#include "emulate/support.hpp"

namespace mpimux::emulate {

Supplied supplied;
Table native;

const Surroundings& surroundings() { return the<Surroundings>(); }

void Dormant::wake() {
  if (awake_) return;
  for (std::size_t i = 0; i < count_; ++i) {
    const auto [function, target] = targets_[i];
    publish(self[function], target);
    surroundings().reroute(function, target);  // NOLINT(clang-analyzer-core.CallAndMessage): set by supply
  }
  awake_ = true;
}

const Supplied& supply(const Table& back_end, const Surroundings& surroundings) {
  the<Surroundings>() = surroundings;
  self = native = back_end;
  supply_queries();
  supply_errors();
  supply_tool_events();
  supply_waiting();
  supply_nonblocking();
  supply_persistent_collectives();
  supply_partitioned();
  supply_large_counts();
  supply_large_constructors();
  supply_large_collectives();
  supply_packing();
  supply_communicators();
  supply_channels();
  supply_sessions();
  supply_buffers();
  repair_windows();
  supply_infos();
  return supplied;
}

}  // namespace mpimux::emulate
