// The Fortran of a program built with Open MPI's mpifort. Its mpi_f08 passes plain addresses.
#pragma once

#include "fronts/vendor/dialect.hpp"

#define MPIMUX_OLD_NAME(name, target)

// The common blocks, which mpi_f08 shares.
#pragma GCC visibility push(default)
extern "C" {
extern int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_, mpi_fortran_unweighted_,
    mpi_fortran_weights_empty_;
extern int mpi_fortran_status_ignore_[6], mpi_fortran_statuses_ignore_[6];
extern char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
}
#pragma GCC visibility pop

namespace mpimux::fortran {

struct Dialect : VendorDialect {
  static int keyval_to_c(int keyval) { return keyval; }

  static void* buffer(void* address) {
    return address == &mpi_fortran_bottom_     ? nullptr
           : address == &mpi_fortran_in_place_ ? MPI_IN_PLACE
                                               : address;
  }
  static void* buffer_automatic() { return nullptr; }
  static bool ignores_status(const void* address) {
    return is_any_of(address, mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_);
  }
  static bool ignores_errcodes(const void* address) { return address == &mpi_fortran_errcodes_ignore_; }
  static bool is_unweighted(const void* address) { return address == &mpi_fortran_unweighted_; }
  static bool is_weights_empty(const void* address) { return address == &mpi_fortran_weights_empty_; }
  static bool has_no_arguments(const void* address) {
    return is_any_of(address, &mpi_fortran_argv_null_, &mpi_fortran_argvs_null_);
  }
};

}  // namespace mpimux::fortran
