// The exported MPI_X and PMPI_X for processors without stubs in assembly. Each is a C function, which costs a
// few instructions more and drops MPI_Pcontrol's further arguments.
#include "dispatch/slots.hpp"

mpimux::Slots mpimux_slots;

namespace mpimux {
namespace {

// Here a slot starts as null.
template <class Target>
Target resolved(Target& slot) {
  const Target target = __atomic_load_n(&slot, __ATOMIC_ACQUIRE);
  return target != nullptr ? target
                           : reinterpret_cast<Target>(mpimux_resolve(reinterpret_cast<void**>(&slot)));
}

}  // namespace
}  // namespace mpimux

// The local name is for stub_of, as the public one may be another library's.
#define MPIMUX_STUB(Result, prefix, table, name, parameters, arguments)                          \
  Result prefix##name parameters { return mpimux::resolved(mpimux_slots.table.name) arguments; } \
  [[gnu::alias(#prefix #name)]] static Result table##_stub_##name parameters;
#define MPIMUX_SIGNATURE(Result, name, parameters, arguments) \
  MPIMUX_STUB(Result, MPI_, mpi, name, parameters, arguments) \
  MPIMUX_STUB(Result, PMPI_, pmpi, name, parameters, arguments)
#include "generated/signatures.inc"

void* mpimux::stub_of(Function function, bool profiling) {
  static const Slots stubs{
#define MPIMUX_FUNCTION(name) mpi_stub_##name,
      {
#include "generated/functions.inc"
      },
#undef MPIMUX_FUNCTION
#define MPIMUX_FUNCTION(name) pmpi_stub_##name,
      {
#include "generated/functions.inc"
      }};
  return (profiling ? stubs.pmpi : stubs.mpi)[function];
}
