/* Calls a function that Open MPI lacks and nothing can emulate. With an argument, errors are fatal. */
#include <mpi.h>
#include <stdio.h>

static void report(MPI_Comm* comm, int* code, ...) {
  printf("handler: %s, %s\n", *comm == MPI_COMM_SELF ? "self" : "other",
         *code == MPI_ERR_UNSUPPORTED_OPERATION ? "unsupported" : "other");
}

static int extent(MPI_Datatype datatype __attribute__((unused)), MPI_Aint* size,
                  void* state __attribute__((unused))) {
  return *size = 1, MPI_SUCCESS;
}

int main(int argc, char** argv) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_create_errhandler(report, &handler);
  if (argc == 1) MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  const int code =
      MPI_Register_datarep_c("mine", MPI_CONVERSION_FN_NULL_C, MPI_CONVERSION_FN_NULL_C, extent, NULL);
  MPI_Error_string(code, text, &length);
  printf("returned %s: %s\n", code == MPI_ERR_UNSUPPORTED_OPERATION ? "unsupported" : "other", text);
  return MPI_Finalize();
}
