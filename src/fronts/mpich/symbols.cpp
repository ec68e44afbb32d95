// The data, callbacks and module procedures of MPICH's ABI.
#include "fronts/vendor/symbols.hpp"
#include "fronts/mpich/dialect.hpp"

namespace mpimux::fortran::mpich {

// Aligned as gfortran aligns a common block.
alignas(16) FirstCommon first;
alignas(16) SecondCommon second;
alignas(16) char no_arguments[2];
alignas(16) int unweighted, weights_empty, automatic;
int f08_bottom, f08_in_place, f08_automatic, f08_errcodes_ignore, f08_unweighted, f08_weights_empty,
    f08_later_automatic;
Status f08_status_ignore, f08_statuses_ignore;
char f08_argv_null, f08_argvs_null;

namespace {
char marks[3];
}

// mpi.h has macros of these names.
#define MPIMUX_POINTER(variable, name, target)         \
  MPIMUX_PUBLIC extern void* const variable asm(name); \
  void* const variable = target;
MPIMUX_POINTER(c_unweighted, "MPI_UNWEIGHTED", marks)
MPIMUX_POINTER(c_weights_empty, "MPI_WEIGHTS_EMPTY", marks + 1)
MPIMUX_POINTER(c_all_handles, "MPI_T_PVAR_ALL_HANDLES", marks + 2)
MPIMUX_POINTER(c_status_ignore, "MPI_F_STATUS_IGNORE", &first.status_ignore)
MPIMUX_POINTER(c_statuses_ignore, "MPI_F_STATUSES_IGNORE", &second.statuses_ignore)
MPIMUX_POINTER(c_f08_status_ignore, "MPI_F08_STATUS_IGNORE", &f08_status_ignore)
MPIMUX_POINTER(c_f08_statuses_ignore, "MPI_F08_STATUSES_IGNORE", &f08_statuses_ignore)

}  // namespace mpimux::fortran::mpich

MPIMUX_SYMBOL("MPIR_Dup_fn", "mpimux_copy_value")

MPIMUX_BODY int MPIX_GPU_query_support(int type, int* supported) {
  *supported = type == 0   ? MPIX_Query_cuda_support()
               : type == 1 ? MPIX_Query_ze_support()
                           : MPIX_Query_hip_support();
  return MPI_SUCCESS;
}

#define MPIMUX_COMPARISONS(equal, unequal) \
  MPIMUX_SYMBOL(equal, "mpimux_equal") MPIMUX_SYMBOL(unequal, "mpimux_unequal")
#define MPIMUX_F08(name) "__mpi_f08_types_MOD_mpi_" name
#define MPIMUX_KIND(kind)                                                                   \
  MPIMUX_COMPARISONS("__mpi_constants_MOD_" #kind "eq", "__mpi_constants_MOD_" #kind "neq") \
  MPIMUX_COMPARISONS(MPIMUX_F08(#kind "_eq"), MPIMUX_F08(#kind "_neq"))                     \
  MPIMUX_COMPARISONS(MPIMUX_F08(#kind "_f08_eq_f"), MPIMUX_F08(#kind "_f08_neq_f"))         \
  MPIMUX_COMPARISONS(MPIMUX_F08(#kind "_f_eq_f08"), MPIMUX_F08(#kind "_f_neq_f08"))
#define MPIMUX_MPICH_HANDLE(name, value) MPIMUX_INTEGER("__mpi_f08_compile_constants_MOD_mpi_" #name, value)
#define MPIMUX_OPENMPI_HANDLE(...)
#include "generated/handles.inc"
MPIMUX_MPICH_HANDLE(long_long_int, 0x4c000809)
MPIMUX_MPICH_HANDLE(c_complex, 0x4c000840)
MPIMUX_MPICH_HANDLE(lb, 0x4c000010)
MPIMUX_MPICH_HANDLE(ub, 0x4c000011)

MPIMUX_BODY void mpimux_copy_status(const mpimux::abi::Mpich::Status* from, mpimux::abi::Mpich::Status* to,
                                    int* ierror) {
  *to = *from;
  if (ierror != nullptr) *ierror = MPI_SUCCESS;
}
MPIMUX_SYMBOL(MPIMUX_F08("status_f2f08"), "mpimux_copy_status")
MPIMUX_SYMBOL(MPIMUX_F08("status_f082f"), "mpimux_copy_status")

// MPI_Sizeof, for scalars and for arrays. The names in `use mpi` changed in MPICH 4.1.
#define MPIMUX_SIZEOF(name, bytes) MPIMUX_SYMBOL(name, "mpimux_size_is_" #bytes)
#define MPIMUX_F08_SIZEOF(type, bytes) MPIMUX_SIZEOF(MPIMUX_F08("sizeof_" #type), bytes)
#define MPIMUX_F90_SIZEOF(type, bytes)                        \
  MPIMUX_SIZEOF("__mpi_sizeofs_MOD_mpi_sizeof_" #type, bytes) \
  MPIMUX_SIZEOF("__mpi_sizeofs_MOD_mpi_sizeof_" #type "v", bytes)
MPIMUX_F08_SIZEOF(character, 1)
MPIMUX_F08_SIZEOF(logical, 4)
MPIMUX_F08_SIZEOF(xint8, 1)
MPIMUX_F08_SIZEOF(xint16, 2)
MPIMUX_F08_SIZEOF(xint32, 4)
MPIMUX_F08_SIZEOF(xint64, 8)
MPIMUX_F08_SIZEOF(xreal32, 4)
MPIMUX_F08_SIZEOF(xreal64, 8)
MPIMUX_F08_SIZEOF(xreal128, 16)
MPIMUX_F08_SIZEOF(xcomplex32, 8)
MPIMUX_F08_SIZEOF(xcomplex64, 16)
MPIMUX_F08_SIZEOF(xcomplex128, 32)
MPIMUX_F90_SIZEOF(ch, 1)
MPIMUX_F90_SIZEOF(ch1, 1)
MPIMUX_F90_SIZEOF(l, 4)
MPIMUX_F90_SIZEOF(l4, 4)
MPIMUX_F90_SIZEOF(i, 4)
MPIMUX_F90_SIZEOF(i1, 1)
MPIMUX_F90_SIZEOF(i2, 2)
MPIMUX_F90_SIZEOF(i4, 4)
MPIMUX_F90_SIZEOF(i8, 8)
MPIMUX_F90_SIZEOF(r, 4)
MPIMUX_F90_SIZEOF(r4, 4)
MPIMUX_F90_SIZEOF(d, 8)
MPIMUX_F90_SIZEOF(r8, 8)
MPIMUX_F90_SIZEOF(cx, 8)
MPIMUX_F90_SIZEOF(cx8, 8)
MPIMUX_F90_SIZEOF(cx16, 16)
