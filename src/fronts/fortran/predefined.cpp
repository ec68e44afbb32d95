// The predefined callbacks, which in Fortran are real procedures.
#include <dlfcn.h>

#include <cstring>

#include "common/unrelayed_callback.hpp"
#include "fronts/fortran/callbacks.hpp"
#include "fronts/fortran/names.hpp"

// The names in mpimux's mpi_f08, and in the vendors' as gfortran spells them.
#define MPIMUX_CALLBACK_NAMES(name, NAME, target) \
  MPIMUX_SYMBOL("mpi_" #name "_", #target)        \
  MPIMUX_MANGLINGS(name, NAME)                    \
  MPIMUX_ALIAS(name##_f08_, name##_)              \
  MPIMUX_MODULE_NAME("__mpi_f08_callbacks_MOD_mpi_" #name, #target)

#define MPIMUX_CALLBACK extern "C" MPIMUX_PUBLIC

MPIMUX_CALLBACK void mpimux_copy_nothing(void*, void*, void*, void*, void*, int* flag, int* ierror) {
  *flag = 0;
  *ierror = MPI_SUCCESS;
}
MPIMUX_CALLBACK void mpimux_copy_address(void*, void*, void*, const MPI_Aint* value, MPI_Aint* copy,
                                         int* flag, int* ierror) {
  *copy = *value;
  *flag = 1;
  *ierror = MPI_SUCCESS;
}
MPIMUX_CALLBACK void mpimux_copy_integer(void*, void*, void*, const int* value, int* copy, int* flag,
                                         int* ierror) {
  *copy = *value;
  *flag = 1;
  *ierror = MPI_SUCCESS;
}
MPIMUX_CALLBACK void mpimux_delete_nothing(void*, void*, void*, void*, int* ierror) { *ierror = MPI_SUCCESS; }

// Recognised by its address, and never called.
MPIMUX_CALLBACK void mpimux_convert_nothing() {}

MPIMUX_CALLBACK_NAMES(null_copy_fn, NULL_COPY_FN, mpimux_copy_nothing)
MPIMUX_CALLBACK_NAMES(comm_null_copy_fn, COMM_NULL_COPY_FN, mpimux_copy_nothing)
MPIMUX_CALLBACK_NAMES(type_null_copy_fn, TYPE_NULL_COPY_FN, mpimux_copy_nothing)
MPIMUX_CALLBACK_NAMES(win_null_copy_fn, WIN_NULL_COPY_FN, mpimux_copy_nothing)
MPIMUX_CALLBACK_NAMES(dup_fn, DUP_FN, mpimux_copy_integer)
MPIMUX_CALLBACK_NAMES(comm_dup_fn, COMM_DUP_FN, mpimux_copy_address)
MPIMUX_CALLBACK_NAMES(type_dup_fn, TYPE_DUP_FN, mpimux_copy_address)
MPIMUX_CALLBACK_NAMES(win_dup_fn, WIN_DUP_FN, mpimux_copy_address)
MPIMUX_CALLBACK_NAMES(null_delete_fn, NULL_DELETE_FN, mpimux_delete_nothing)
MPIMUX_CALLBACK_NAMES(comm_null_delete_fn, COMM_NULL_DELETE_FN, mpimux_delete_nothing)
MPIMUX_CALLBACK_NAMES(type_null_delete_fn, TYPE_NULL_DELETE_FN, mpimux_delete_nothing)
MPIMUX_CALLBACK_NAMES(win_null_delete_fn, WIN_NULL_DELETE_FN, mpimux_delete_nothing)
MPIMUX_CALLBACK_NAMES(conversion_fn_null, CONVERSION_FN_NULL, mpimux_convert_nothing)
MPIMUX_CALLBACK_NAMES(conversion_fn_null_c, CONVERSION_FN_NULL_C, mpimux_convert_nothing)

// Keeps the glue's frames from counting as call sites.
extern "C" MPIMUX_PUBLIC const char mpimux_part[] = "";

std::optional<void*> mpimux::fortran::attribute_function_in_c(const void* procedure) {
  if (procedure == address_of(mpimux_delete_nothing)) {
    return unrelayed_callback = address_of(
               +[](Unused, int, void* attribute, void*) { return AttributeValue::release(attribute); });
  }
  // Open MPI has no null function of this kind.
  if (procedure == address_of(mpimux_copy_nothing) && std::is_same_v<Dialect::Abi, abi::Standard>)
    return nullptr;
  return std::nullopt;
}

// Through the dynamic linker, since in a program that is not position-independent the procedure's address is
// that of the program's own PLT entry.
bool mpimux::fortran::is_null_conversion(const void* procedure) {
  Dl_info found{};
  return procedure == address_of(mpimux_convert_nothing) ||
         (dladdr(procedure, &found) != 0 && found.dli_saddr == procedure &&
          strcasestr(found.dli_sname, "mpi_conversion_fn_null") != nullptr);
}
