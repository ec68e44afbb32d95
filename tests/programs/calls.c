/* Makes a known number of calls, some of which make a layer or an MPI call others inside. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  int value = 0;
  static char output[BUFSIZ];
  MPI_Init(&argc, &argv);
  /* MPICH turns buffering off, and what the tools of two ranks print would mix. */
  setvbuf(stdout, output, _IOFBF, sizeof output);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < 3; i++) MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  PMPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  MPI_Pcontrol(1, 2.5, "extra");

  const int one = 1;
  const int zero = 0;
  MPI_Datatype type = MPI_INT;
  MPI_Alltoallw(&rank, &one, &zero, &type, &value, &one, &zero, &type, MPI_COMM_SELF);

  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "calls.data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  const int code = MPI_File_write_at_all(file, 4L * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Finalize();
  return code == MPI_SUCCESS && value == rank ? 0 : 1;
}
