// Keeps the back end's persistent collectives out of its calls that take several requests.
#include "emulate/requests/operation.hpp"

namespace mpimux::emulate {
namespace {

template <Function function, class... Arguments>
requires((std::is_same_v<Arguments, MPI_Info> || ...) &&
         (std::is_same_v<Arguments, MPI_Request*> || ...)) void shield(int (*&entry)(Arguments...)) {
  // These have an info and a request too.
  const std::string_view name = mpi_name(function);
  if (name.starts_with("MPI_P") || name.starts_with("MPI_Comm_") || lacks(entry)) return;
  wrap(Stage::shielding, entry, [](auto next, Arguments... arguments) {
    check(next(arguments...));
    auto* const request = argument_of_type<MPI_Request*>(arguments...);
    auto operation = std::make_unique<Operation>(argument_of_type<MPI_Comm>(arguments...), true);
    *operation->add_part() = *request;
    Operation::issue(std::move(operation), request);
  });
}
template <Function function>
void shield(...) {}

}  // namespace

void shield_persistent_collectives() {
#define MPIMUX_FUNCTION(name) shield<Function::name>(with_emulation.name);
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
}

}  // namespace mpimux::emulate
