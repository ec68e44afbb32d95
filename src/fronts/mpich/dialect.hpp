// The Fortran of a program built with MPICH's mpifort.
#pragma once

#include "fronts/vendor/dialect.hpp"

// mpi_f08 passes gfortran's own descriptors. Its large-count names changed in MPICH 4.1, and its profiling
// names start with pmpir_.
#define MPIMUX_DESCRIBED(name) name##_
#define MPIMUX_LENGTH(name) , std::size_t name##_length
#define MPIMUX_TEXT(name) \
  Text { name, name##_length }
#define MPIMUX_IF_DIFFERENT(name, target, code) \
  asm(".ifnc " #name "," #target);              \
  code asm(".endif");
#ifdef MPIMUX_PROFILING
#define MPIMUX_OLD_NAME(name, target)              \
  MPIMUX_SYMBOL("pmpir_" #target, "pmpi_" #target) \
  MPIMUX_IF_DIFFERENT(name, target, MPIMUX_SYMBOL("pmpir_" #name, "pmpi_" #target))
#else
#define MPIMUX_OLD_NAME(name, target) MPIMUX_IF_DIFFERENT(name, target, MPIMUX_ALIAS(name, target))
#endif

#define MPIMUX_LINK_CONSTANT(name) asm("__mpi_f08_link_constants_MOD_mpi_" #name)

namespace mpimux::fortran::mpich {

using Status = abi::Mpich::Status;

struct FirstCommon {
  int bottom, in_place;
  Status status_ignore;
};
struct SecondCommon {
  Status statuses_ignore;
  int errcodes_ignore;
};

#pragma GCC visibility push(default)
extern FirstCommon first asm("mpipriv1_");
extern SecondCommon second asm("mpipriv2_");
extern char no_arguments[2] asm("mpiprivc_");
extern int unweighted asm("mpifcmb5_"), weights_empty asm("mpifcmb9_"), automatic asm("mpifcmba_");

extern int f08_bottom asm("MPIR_F08_MPI_BOTTOM"), f08_in_place asm("MPIR_F08_MPI_IN_PLACE"),
    f08_automatic asm("MPIR_F08_MPI_BUFFER_AUTOMATIC");
extern Status f08_status_ignore asm("MPIR_F08_MPI_STATUS_IGNORE_OBJ"), f08_statuses_ignore
    asm("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
extern char f08_argv_null MPIMUX_LINK_CONSTANT(argv_null), f08_argvs_null MPIMUX_LINK_CONSTANT(argvs_null);
extern int f08_errcodes_ignore MPIMUX_LINK_CONSTANT(errcodes_ignore), f08_unweighted
    MPIMUX_LINK_CONSTANT(unweighted);
extern int f08_weights_empty MPIMUX_LINK_CONSTANT(weights_empty), f08_later_automatic
    MPIMUX_LINK_CONSTANT(buffer_automatic);
#pragma GCC visibility pop

struct Dialect : VendorDialect {
  // A predefined keyval is one more than in C.
  static int keyval_to_c(int keyval) { return keyval >> 30 == 1 ? keyval - 1 : keyval; }

  static void* buffer(void* address) {
    if (is_any_of(address, &first.bottom, &f08_bottom)) return nullptr;
    if (is_any_of(address, &first.in_place, &f08_in_place)) return reinterpret_cast<void*>(-1);
    return is_any_of(address, &automatic, &f08_automatic, &f08_later_automatic) ? reinterpret_cast<void*>(-2)
                                                                                : address;
  }
  static void* buffer_automatic() { return &f08_later_automatic; }
  static bool ignores_status(const void* address) {
    return is_any_of(address, &first.status_ignore, &second.statuses_ignore, &f08_status_ignore,
                     &f08_statuses_ignore);
  }
  static bool ignores_errcodes(const void* address) {
    return is_any_of(address, &second.errcodes_ignore, &f08_errcodes_ignore);
  }
  static bool is_unweighted(const void* address) { return is_any_of(address, &unweighted, &f08_unweighted); }
  static bool is_weights_empty(const void* address) {
    return is_any_of(address, &weights_empty, &f08_weights_empty);
  }
  static bool has_no_arguments(const void* address) {
    return is_any_of(address, no_arguments, no_arguments + 1, &f08_argv_null, &f08_argvs_null);
  }
};

}  // namespace mpimux::fortran::mpich

namespace mpimux::fortran {
using mpich::Dialect;
}
