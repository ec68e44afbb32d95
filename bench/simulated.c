/* A small job for a simulator. Rank 0 prints the memory of the process while all ranks are alive. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Pss counts a page once, however many ranks have it mapped. */
static void print_memory(void) {
  char line[200];
  FILE* totals = fopen("/proc/self/smaps_rollup", "r");
  while (fgets(line, sizeof line, totals)) {
    if (strncmp(line, "Pss:", 4) == 0) printf("MB %ld\n", strtol(line + 4, NULL, 10) / 1000);
  }
  fclose(totals);
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  int received = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int round = 0; round < 3; round++) {
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &received, 1, MPI_INT, (rank + size - 1) % size, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (rank == 0) print_memory();
  MPI_Bcast(&received, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return MPI_Finalize();
}
