// Adds the layers of all features and repairs.
#include "emulate/features.hpp"
#include "emulate/support.hpp"

namespace mpimux::emulate {

FunctionSet supplied;

const Surroundings& surroundings() { return the<Surroundings>(); }

FunctionSet add_layers(const Surroundings& given) {
  the<Surroundings>() = given;
  the<Surroundings>().lacking |= replaced_functions(given.release);
  add_repairs(given.release);
  for (const auto supply : {supply_buffers,
                            supply_communicator_records,
                            supply_communicators,
                            supply_error_removal,
                            supply_infos,
                            supply_large_constructors,
                            supply_large_counts,
                            supply_large_reduce_scatter,
                            supply_large_v_collectives,
                            supply_large_w_collectives,
                            supply_names,
                            supply_nonblocking,
                            supply_packing,
                            supply_partitioned,
                            supply_persistent_collectives,
                            supply_queries,
                            supply_sessions,
                            supply_spawning,
                            supply_start_and_end,
                            supply_tool_events})
    supply();
  return supplied;
}

}  // namespace mpimux::emulate
