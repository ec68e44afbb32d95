// The functions that no adapter forwards: they speak of the ABI itself, or vendors make them macros.
#include "emulate/emulate.hpp"

#include "dispatch/integers.hpp"

namespace mpimux::emulate {
namespace {

int abi_get_version(int* major, int* minor) {
  if (major == nullptr || minor == nullptr) return MPI_ERR_ARG;
  *major = MPI_ABI_VERSION;
  *minor = MPI_ABI_SUBVERSION;
  return MPI_SUCCESS;
}

int abi_get_info(MPI_Info* info) {
  int code = own.Info_create(info);
  for (const char* key : {"mpi_aint_size", "mpi_count_size", "mpi_offset_size"}) {
    if (code == MPI_SUCCESS) code = own.Info_set(*info, key, "8");
  }
  return code;
}

MPI_Aint aint_add(MPI_Aint base, MPI_Aint displacement) {
  return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(displacement));
}

MPI_Aint aint_diff(MPI_Aint first, MPI_Aint second) {
  return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(first) - static_cast<std::uintptr_t>(second));
}

template <class Handle>
void use_own_integers(int (*&to)(Handle), Handle (*&from)(int)) {
  to = [](Handle handle) { return to_integer(reinterpret_cast<std::intptr_t>(handle)); };
  from = [](int integer) { return reinterpret_cast<Handle>(from_integer(integer)); };
}

template <class Entry>
void if_lacking(Entry& entry, Entry replacement) {
  if (entry == nullptr) entry = replacement;
}

}  // namespace

void supply(Table& table) {
  if_lacking(table.Abi_get_version, abi_get_version);
  if_lacking(table.Abi_get_info, abi_get_info);
  if_lacking(table.Aint_add, aint_add);
  if_lacking(table.Aint_diff, aint_diff);
  // On every back end, so that C agrees with the Fortran glue, which converts without a call.
  use_own_integers(table.Comm_toint, table.Comm_fromint);
  use_own_integers(table.Errhandler_toint, table.Errhandler_fromint);
  use_own_integers(table.File_toint, table.File_fromint);
  use_own_integers(table.Group_toint, table.Group_fromint);
  use_own_integers(table.Info_toint, table.Info_fromint);
  use_own_integers(table.Message_toint, table.Message_fromint);
  use_own_integers(table.Op_toint, table.Op_fromint);
  use_own_integers(table.Request_toint, table.Request_fromint);
  use_own_integers(table.Session_toint, table.Session_fromint);
  use_own_integers(table.Type_toint, table.Type_fromint);
  use_own_integers(table.Win_toint, table.Win_fromint);
  // Vendors give these an MPI_Count and no twin.
  if_lacking(table.Psend_init_c, table.Psend_init);
  if_lacking(table.Precv_init_c, table.Precv_init);
}

}  // namespace mpimux::emulate
