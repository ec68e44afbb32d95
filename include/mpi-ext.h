/* Where programs written for Open MPI look for the GPU queries, which mpi.h declares. */
#ifndef MPIMUX_MPI_EXT_H
#define MPIMUX_MPI_EXT_H

#include "mpi.h"

/* Whether the back end has the support is known only at run time, so always ask. */
#define MPIX_CUDA_AWARE_SUPPORT 1
#define MPIX_ROCM_AWARE_SUPPORT 1

#endif
