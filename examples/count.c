/* A wrapper that counts sends. Build: mpicc -shared -fPIC count.c -o libcount.so */
#include <mpi.h>
#include <stdio.h>

static _Atomic long sends;

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  sends++;
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Finalize(void) {
  printf("count: %ld sends\n", sends);
  return PMPI_Finalize();
}
