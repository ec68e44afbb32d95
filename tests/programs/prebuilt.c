/* For a vendor's mpicc. As a library, it is loaded late and `run` is called. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int run(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0, size = 1;
  MPI_Init(NULL, NULL);
  MPI_Get_library_version(version, &length);
  MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  PMPI_Barrier(MPI_COMM_WORLD);
#ifdef USES_EXTENSION
  if (size < 0) MPIX_Comm_revoke(MPI_COMM_WORLD);
#endif
  printf("%d ranks on %.*s\n", size, (int)strcspn(version, "\n"), version);
  return MPI_Finalize();
}

int main(void) { return run(); }
