// The data, callbacks and module procedures of Open MPI's ABI, other than its predefined objects.
#include "fronts/vendor/symbols.hpp"
#include "fronts/openmpi/dialect.hpp"
#include "loader/failure.hpp"

// Aligned as gfortran aligns a common block.
alignas(16) int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_,
    mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
alignas(16) int mpi_fortran_status_ignore_[6], mpi_fortran_statuses_ignore_[6];
alignas(16) char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

MPIMUX_PUBLIC void* c_status_ignore asm("MPI_F_STATUS_IGNORE") = mpi_fortran_status_ignore_;
MPIMUX_PUBLIC void* c_statuses_ignore asm("MPI_F_STATUSES_IGNORE") = mpi_fortran_statuses_ignore_;
MPIMUX_PUBLIC void* c_f08_status_ignore asm("MPI_F08_STATUS_IGNORE") = mpi_fortran_status_ignore_;
MPIMUX_PUBLIC void* c_f08_statuses_ignore asm("MPI_F08_STATUSES_IGNORE") = mpi_fortran_statuses_ignore_;

MPIMUX_BODY int mpimux_copy_no_value(void*, int, void*, void*, void**, int* flag) {
  *flag = 0;
  return MPI_SUCCESS;
}
MPIMUX_BODY int mpimux_succeed() { return MPI_SUCCESS; }

#define MPIMUX_CALLBACKS(prefix)                               \
  MPIMUX_SYMBOL(prefix "DUP_FN", "mpimux_copy_value")          \
  MPIMUX_SYMBOL(prefix "NULL_COPY_FN", "mpimux_copy_no_value") \
  MPIMUX_SYMBOL(prefix "NULL_DELETE_FN", "mpimux_succeed")
MPIMUX_CALLBACKS("OMPI_C_MPI_")
MPIMUX_CALLBACKS("OMPI_C_MPI_COMM_")
MPIMUX_CALLBACKS("OMPI_C_MPI_TYPE_")
MPIMUX_CALLBACKS("OMPI_C_MPI_WIN_")

// Open MPI 5 and 4.1 spell the comparisons differently.
#define MPIMUX_COMPARISONS(prefix) \
  MPIMUX_SYMBOL(prefix "_op_eq", "mpimux_equal") MPIMUX_SYMBOL(prefix "_op_ne", "mpimux_unequal")
#define MPIMUX_KIND(kind) \
  MPIMUX_COMPARISONS("__mpi_f08_types_MOD_ompi_" #kind) MPIMUX_COMPARISONS("__mpi_types_MOD_ompi_" #kind)
#define MPIMUX_MPICH_HANDLE(...)
#define MPIMUX_OPENMPI_HANDLE(Kind, name, object, value) \
  MPIMUX_INTEGER("ompi_f08_mpi_" #name, value) MPIMUX_INTEGER("__mpi_f08_types_MOD_mpi_" #name, value)
#include "generated/handles.inc"
MPIMUX_OPENMPI_HANDLE(Datatype, long_long_int, -, 43)
MPIMUX_OPENMPI_HANDLE(Datatype, c_complex, -, 69)
MPIMUX_OPENMPI_HANDLE(Datatype, cxx_complex, -, 55)

// MPI_Sizeof has a name for each type and rank.
#define MPIMUX_SIZEOF(type, bytes)                                                            \
  asm(".irp rank, scalar, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, r13, r14, r15\n" \
      ".globl mpi_sizeof_" #type "_\\rank\\()_\n.set mpi_sizeof_" #type                       \
      "_\\rank\\()_, mpimux_size_is_" #bytes "\n.endr");
MPIMUX_SIZEOF(character, 1)
MPIMUX_SIZEOF(logical, 4)
MPIMUX_SIZEOF(int8, 1)
MPIMUX_SIZEOF(int16, 2)
MPIMUX_SIZEOF(int32, 4)
MPIMUX_SIZEOF(int64, 8)
MPIMUX_SIZEOF(real32, 4)
MPIMUX_SIZEOF(real64, 8)
MPIMUX_SIZEOF(real128, 16)
MPIMUX_SIZEOF(complex32, 8)
MPIMUX_SIZEOF(complex64, 16)
MPIMUX_SIZEOF(complex128, 32)

// Any C++ file that includes Open MPI 4's mpi.h imports these. A program that really uses the C++ bindings,
// which MPI 3.0 removed, imports more and is refused before it starts.
MPIMUX_BODY void mpimux_no_cxx_bindings() {
  mpimux::loader::fail(
      "the program uses Open MPI's C++ bindings, which mpimux does not have. Use the C calls.");
}
MPIMUX_SYMBOL("_ZN3MPI4CommC2Ev", "mpimux_no_cxx_bindings")
MPIMUX_SYMBOL("_ZN3MPI3Win4FreeEv", "mpimux_no_cxx_bindings")
MPIMUX_SYMBOL("_ZN3MPI8Datatype4FreeEv", "mpimux_no_cxx_bindings")
MPIMUX_SYMBOL("ompi_mpi_cxx_op_intercept", "mpimux_no_cxx_bindings")
MPIMUX_SYMBOL("ompi_op_set_cxx_callback", "mpimux_no_cxx_bindings")
