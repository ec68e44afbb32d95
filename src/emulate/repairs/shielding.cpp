// Hides requests of the back end's within emulated ones, so that it only ever starts and tests them one by
// one.
#include "emulate/requests/operation.hpp"

namespace mpimux::emulate {
namespace {

struct Shield : Operation {
  Shield(MPI_Request hidden, MPI_Comm comm, bool receives) : Operation(comm, true) {
    *add_part() = hidden;
    receives_ = receives;
    sets_error_ = receives;  // as the back end does for a partitioned receive
  }
  [[nodiscard]] MPI_Request hidden() const { return parts_.front(); }
};

template <bool receives>
constexpr auto shielded = [](auto next, auto... arguments) {
  check(next(arguments...));
  auto* const request = argument_of_type<MPI_Request*>(arguments...);
  Operation::issue(std::make_unique<Shield>(*request, argument_of_type<MPI_Comm>(arguments...), receives),
                   request);
};

MPI_Request unshielded(MPI_Request request) {
  const auto* shield = dynamic_cast<Shield*>(requests::find_operation(request).operation);
  return shield == nullptr ? request : shield->hidden();
}
template <class Other>
Other unshielded(Other argument) {
  return argument;
}

template <Function function, class... Arguments>
requires((std::is_same_v<Arguments, MPI_Info> || ...) &&
         (std::is_same_v<Arguments, MPI_Request*> || ...)) void shield(int (*&entry)(Arguments...)) {
  // These have an info and a request too.
  const std::string_view name = mpi_name(function);
  if (name.starts_with("MPI_P") || name.starts_with("MPI_Comm_") || lacks(entry)) return;
  wrap(Stage::shielding, entry, [](auto... arguments) { shielded<false>(arguments...); });
}
template <Function function>
void shield(...) {}

}  // namespace

void shield_partitioned_requests() {
  wrap_each<&Table::Psend_init, &Table::Psend_init_c>(Stage::shielding, shielded<false>);
  wrap_each<&Table::Precv_init, &Table::Precv_init_c>(Stage::shielding, shielded<true>);
  wrap_each<&Table::Pready, &Table::Pready_list, &Table::Pready_range, &Table::Parrived>(
      Stage::shielding, [](auto next, auto... arguments) { return next(unshielded(arguments)...); });
}

void shield_persistent_collectives() {
#define MPIMUX_FUNCTION(name) shield<Function::name>(with_emulation.name);
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
}

}  // namespace mpimux::emulate
