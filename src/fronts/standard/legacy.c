/* The names of mpimux/legacy.h as symbols, for code that does not include mpi.h: a configure script's link
 * check, or a Fortran interface. They are linked statically, so the binary still imports only the standard
 * ABI. */
#define MPIMUX_KEEP_LEGACY_MACROS
#include <mpi.h>

/* Weak, as a tool may define some of them itself. */
#define MPIMUX_INLINE __attribute__((weak, visibility("hidden")))

MPIMUX_LEGACY_NAMES(MPI_)
MPIMUX_LEGACY_NAMES(PMPI_)
