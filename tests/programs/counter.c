/* A library with a variable and no MPI, or with PROGRAM one that needs each rank to have its own. */
#ifdef PROGRAM
#include <mpi.h>
#include <stdio.h>

int count(void);

int main(void) {
  MPI_Init(NULL, NULL);
  printf("count %d\n", count());
  return MPI_Finalize();
}
#else
int count(void) {
  static int calls;
  return ++calls;
}
#endif
