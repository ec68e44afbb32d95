/* Calls a function that the fake back end lacks. With an argument, it does so before MPI_Init. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  if (argc == 1) MPI_Init(&argc, &argv);
  const int code = MPI_Close_port("port");
  MPI_Error_string(code, text, &length);
  printf("returned %s: %s\n", code == MPI_ERR_UNSUPPORTED_OPERATION ? "unsupported" : "other", text);
  return MPI_Finalize();
}
