/* Uses MPI_LB and MPI_UB as programs that were built with MPICH's mpi.h still can. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
  const int lengths[] = {1, 1, 1};
  const MPI_Aint places[] = {-8, 0, 32};
  const MPI_Datatype types[] = {MPI_LB, MPI_INT, MPI_UB};
  MPI_Datatype made;
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  char name[MPI_MAX_OBJECT_NAME];
  int length = 0;
  MPI_Init(NULL, NULL);
  MPI_Type_create_struct(3, lengths, places, types, &made);
  MPI_Type_get_extent(made, &lower, &extent);
  MPI_Type_free(&made);
  MPI_Type_get_name(MPI_UB, name, &length);
  printf("from %ld for %ld to %s\n", (long)lower, (long)extent, name);
  return MPI_Finalize();
}
