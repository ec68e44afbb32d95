// Functions that only answer: about the ABI, statuses, addresses and handles.
#include "abi/integers.hpp"
#include "abi/kinds.hpp"
#include "emulate/objects/infos.hpp"

namespace mpimux::emulate {
namespace {

void supply_abi() {
  replace(with_emulation.Get_version, [](int* version, int* subversion) {
    if (version == nullptr || subversion == nullptr) return back_end.Get_version(version, subversion);
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
  });
  define(with_emulation.Abi_get_version, [](int* major, int* minor) {
    require_pointers(major, minor);
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
  });
  define(with_emulation.Abi_get_info, [](MPI_Info* info) {
    make_info({{"mpi_aint_size", "8"}, {"mpi_count_size", "8"}, {"mpi_offset_size", "8"}}, info);
  });

  // The Fortran types are the back end's, so they are fixed (MPI 5.0, section 20.4.1).
  define(with_emulation.Abi_set_fortran_info, [](MPI_Info) { return MPI_ERR_ABI; });
  define(with_emulation.Abi_set_fortran_booleans, [](int, void*, void*) { return MPI_ERR_ABI; });
  define(with_emulation.Abi_get_fortran_info, [](MPI_Info* info) {
    Hints hints{{"mpi_logical_size", "4"},
                {"mpi_integer_size", "4"},
                {"mpi_real_size", "4"},
                {"mpi_double_precision_size", "8"}};
    for (const Constant& row : kind::Datatype::constants) {
      // The Fortran types with a size in their names, which are optional, come last.
      auto* const type = reinterpret_cast<MPI_Datatype>(row.standard);
      if (row.is_extension || (type < MPI_LOGICAL1 && type != MPI_DOUBLE_COMPLEX)) continue;
      std::string key = row.name;
      for (char& letter : key) letter = static_cast<char>(std::tolower(letter));
      hints.emplace_back(key + "_supported", surroundings().has_datatype(type) ? "true" : "false");
    }
    make_info(hints, info);
  });
  define(with_emulation.Abi_get_fortran_booleans,
         [](int size, void* logical_true, void* logical_false, int* is_set) {
           require_pointers(logical_true, logical_false, is_set);
           require(size > 0 && size <= 16, MPI_ERR_ARG);
           std::fill_n(static_cast<char*>(logical_false), size, 0);
           std::fill_n(static_cast<char*>(logical_true), size, 0);
           *static_cast<char*>(logical_true) = 1;
           *is_set = 1;
         });
}

template <int MPI_Status::*field>
void supply_field(int (*&get)(const MPI_Status*, int*), int (*&set)(MPI_Status*, int)) {
  define(get, [](const MPI_Status* status, int* value) {
    require_pointers(status, value);
    *value = status->*field;
  });
  define(set, [](MPI_Status* status, int value) {
    require_pointers(status);
    status->*field = value;
  });
}

// On every back end, so that C agrees with the Fortran glue, which converts without a call.
template <class Handle>
void supply_integers(int (*&to)(Handle), Handle (*&from)(int)) {
  replace(to, [](Handle handle) { return to_integer(reinterpret_cast<std::intptr_t>(handle)); });
  replace(from, [](int integer) { return reinterpret_cast<Handle>(from_integer(integer)); });
}

// Any other pair may be answered with the null datatype (MPI 5.0, section 6.9.4).
MPI_Datatype pair_of(MPI_Datatype value, MPI_Datatype index) {
  const MPI_Datatype pairs[][3] = {{MPI_FLOAT, MPI_INT, MPI_FLOAT_INT},
                                   {MPI_DOUBLE, MPI_INT, MPI_DOUBLE_INT},
                                   {MPI_LONG, MPI_INT, MPI_LONG_INT},
                                   {MPI_INT, MPI_INT, MPI_2INT},
                                   {MPI_SHORT, MPI_INT, MPI_SHORT_INT},
                                   {MPI_LONG_DOUBLE, MPI_INT, MPI_LONG_DOUBLE_INT},
                                   {MPI_REAL, MPI_REAL, MPI_2REAL},
                                   {MPI_INTEGER, MPI_INTEGER, MPI_2INTEGER},
                                   {MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_2DOUBLE_PRECISION}};
  for (const auto& pair : pairs) {
    if (pair[0] == value && pair[1] == index) return pair[2];
  }
  return MPI_DATATYPE_NULL;
}

}  // namespace

void supply_queries() {
  supply_abi();
  supply_field<&MPI_Status::MPI_SOURCE>(with_emulation.Status_get_source, with_emulation.Status_set_source);
  supply_field<&MPI_Status::MPI_TAG>(with_emulation.Status_get_tag, with_emulation.Status_set_tag);
  supply_field<&MPI_Status::MPI_ERROR>(with_emulation.Status_get_error, with_emulation.Status_set_error);
  supply_integers(with_emulation.Comm_toint, with_emulation.Comm_fromint);
  supply_integers(with_emulation.Errhandler_toint, with_emulation.Errhandler_fromint);
  supply_integers(with_emulation.File_toint, with_emulation.File_fromint);
  supply_integers(with_emulation.Group_toint, with_emulation.Group_fromint);
  supply_integers(with_emulation.Info_toint, with_emulation.Info_fromint);
  supply_integers(with_emulation.Message_toint, with_emulation.Message_fromint);
  supply_integers(with_emulation.Op_toint, with_emulation.Op_fromint);
  supply_integers(with_emulation.Request_toint, with_emulation.Request_fromint);
  supply_integers(with_emulation.Session_toint, with_emulation.Session_fromint);
  supply_integers(with_emulation.Type_toint, with_emulation.Type_fromint);
  supply_integers(with_emulation.Win_toint, with_emulation.Win_fromint);
  if_lacking(with_emulation.Aint_add, [](MPI_Aint base, MPI_Aint displacement) {
    return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(base) +
                                 static_cast<std::uintptr_t>(displacement));
  });
  if_lacking(with_emulation.Aint_diff, [](MPI_Aint first, MPI_Aint second) {
    return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(first) - static_cast<std::uintptr_t>(second));
  });
  define(with_emulation.Type_get_value_index, [](MPI_Datatype value, MPI_Datatype index, MPI_Datatype* pair) {
    require_pointers(pair);
    require(value != MPI_DATATYPE_NULL && index != MPI_DATATYPE_NULL, MPI_ERR_TYPE);
    *pair = pair_of(value, index);
  });
  define(with_emulation.Get_hw_resource_info, [](MPI_Info* info) { make_info({}, info); });
}

}  // namespace mpimux::emulate
