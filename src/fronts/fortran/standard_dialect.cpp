// What only mpimux's own Fortran interfaces need.
#include "fronts/fortran/standard_dialect.hpp"

// Initialised, so that the linker takes this for the common block, and no shared library gets its own.
[[gnu::section(".data")]] alignas(32) Sentinels sentinels{};

extern "C" MPIMUX_PUBLIC void mpi_sizeof_f08ts(const mpimux::fortran::Descriptor* value, int* size,
                                               int* ierror) {
  *size = static_cast<int>(value->element_size);
  if (ierror != nullptr) *ierror = MPI_SUCCESS;
}
