// The functions that Fortran calls: the generated ones, and those that the table does not have.
#include "common/lengths.hpp"
#include "fronts/fortran/callbacks.hpp"
#include "fronts/fortran/names.hpp"
#include "fronts/fortran/sections.hpp"
#include "fronts/fortran/shortcuts.hpp"
#include "fronts/fortran/strings.hpp"

using namespace mpimux;
using namespace mpimux::fortran;
using namespace mpimux::length;

#include "generated/fortran.inc"

#define MPIMUX_OTHER_NAME(name, NAME, target) \
  MPIMUX_ALIAS(name##_, target##_)            \
  MPIMUX_MANGLINGS(name, NAME)

MPIMUX_OTHER_NAME(alloc_mem_cptr, ALLOC_MEM_CPTR, alloc_mem)
MPIMUX_OTHER_NAME(win_allocate_cptr, WIN_ALLOCATE_CPTR, win_allocate)
MPIMUX_OTHER_NAME(win_allocate_shared_cptr, WIN_ALLOCATE_SHARED_CPTR, win_allocate_shared)
MPIMUX_OTHER_NAME(win_shared_query_cptr, WIN_SHARED_QUERY_CPTR, win_shared_query)

// Calling it is the whole point: the compiler has to assume that the buffer changes.
MPIMUX_ENTRY void MPIMUX_F(f_sync_reg_)(void* /*buffer*/) {}
MPIMUX_MANGLINGS(f_sync_reg, F_SYNC_REG)
MPIMUX_ALIAS(f_sync_reg_f08_, f_sync_reg_)
MPIMUX_ALIAS(f_sync_reg_f08ts, f_sync_reg_)
MPIMUX_ALIAS(f_sync_reg_f08ts_, f_sync_reg_)

MPIMUX_ENTRY void MPIMUX_F(status_f2f08_)(void* from, void* to, int* ierror) {
  finish(ierror, [&] {
    std::memmove(to, from, sizeof(Dialect::Abi::Status));
    return MPI_SUCCESS;
  });
}
MPIMUX_MANGLINGS(status_f2f08, STATUS_F2F08)
MPIMUX_OTHER_NAME(status_f082f, STATUS_F082F, status_f2f08)
MPIMUX_ALIAS(status_f2f08_f08_, status_f2f08_)
MPIMUX_ALIAS(status_f082f_f08_, status_f2f08_)

// The calls that MPI 3.0 removed. Their addresses and extents are plain integers.

MPIMUX_OTHER_NAME(errhandler_create, ERRHANDLER_CREATE, comm_create_errhandler)
MPIMUX_OTHER_NAME(errhandler_get, ERRHANDLER_GET, comm_get_errhandler)
MPIMUX_OTHER_NAME(errhandler_set, ERRHANDLER_SET, comm_set_errhandler)

namespace {

std::vector<MPI_Aint> widened(const int* count, const int* places) {
  return {places, places + std::max(*count, 0)};
}

std::array<MPI_Aint, 2> lower_bound_and_extent(void* datatype, int* ierror) {
  std::array<MPI_Aint, 2> found{};
  MPIMUX_F(type_get_extent_)(datatype, found.data(), &found[1], ierror);
  return found;
}

}  // namespace

// Only differences of such addresses mean anything, and those survive the loss of the upper half.
MPIMUX_ENTRY void MPIMUX_F(address_)(void* location, int* address, int* ierror) {
  MPI_Aint wide = 0;
  MPIMUX_F(get_address_)(location, &wide, ierror);
  *address = static_cast<int>(wide);
}
MPIMUX_MANGLINGS(address, ADDRESS)

MPIMUX_ENTRY void MPIMUX_F(type_extent_)(void* datatype, int* extent, int* ierror) {
  *extent = static_cast<int>(lower_bound_and_extent(datatype, ierror)[1]);
}
MPIMUX_MANGLINGS(type_extent, TYPE_EXTENT)

MPIMUX_ENTRY void MPIMUX_F(type_lb_)(void* datatype, int* lower, int* ierror) {
  *lower = static_cast<int>(lower_bound_and_extent(datatype, ierror)[0]);
}
MPIMUX_MANGLINGS(type_lb, TYPE_LB)

MPIMUX_ENTRY void MPIMUX_F(type_ub_)(void* datatype, int* upper, int* ierror) {
  const auto found = lower_bound_and_extent(datatype, ierror);
  *upper = static_cast<int>(found[0] + found[1]);
}
MPIMUX_MANGLINGS(type_ub, TYPE_UB)

MPIMUX_ENTRY void MPIMUX_F(type_hvector_)(int* count, int* length, const int* stride, void* old_type,
                                          void* new_type, int* ierror) {
  MPI_Aint wide = *stride;
  MPIMUX_F(type_create_hvector_)(count, length, &wide, old_type, new_type, ierror);
}
MPIMUX_MANGLINGS(type_hvector, TYPE_HVECTOR)

MPIMUX_ENTRY void MPIMUX_F(type_hindexed_)(int* count, int* lengths, const int* places, void* old_type,
                                           void* new_type, int* ierror) {
  MPIMUX_F(type_create_hindexed_)(count, lengths, widened(count, places).data(), old_type, new_type, ierror);
}
MPIMUX_MANGLINGS(type_hindexed, TYPE_HINDEXED)

// Through the C call of the same name, which knows MPI_LB and MPI_UB.
MPIMUX_ENTRY void MPIMUX_F(type_struct_)(int* count, int* lengths, const int* places, void* types,
                                         void* new_type, int* ierror) {
  HandleInArray<kind::Datatype> parts(types, *count);
  HandleOut<kind::Datatype> made(new_type);
  finish(
      ierror,
      [&] {
        return call<int>(MPIMUX_C(Type_struct), *count, lengths, widened(count, places).data(), parts.get(),
                         made.get());
      },
      made, parts);
}
MPIMUX_MANGLINGS(type_struct, TYPE_STRUCT)
