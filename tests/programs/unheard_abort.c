/* Aborts while the launcher is out of reach, as it is when it died first. MPICH 4.0 then returns from
   MPI_Abort. The argument says where the abort comes from: "main", "handler" or "MPI_ERRORS_ABORT". */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The copy keeps the launcher from noticing. */
static void cut_off_launcher(void) {
  const char* number = getenv("PMI_FD");
  if (number == NULL) return;
  const int launcher = (int)strtol(number, NULL, 10);
  if (dup(launcher) < 0 || dup2(open("/dev/null", O_RDWR), launcher) < 0) abort();
}

static void abort_on_error(MPI_Comm* comm, int* code, ...) { MPI_Abort(*comm, *code); }

int main(int argc, char** argv) {
  const char* origin = argc > 1 ? argv[1] : "main";
  int rank = 0;
  MPI_Errhandler handler = MPI_ERRORS_ABORT;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(origin, "handler") == 0) MPI_Comm_create_errhandler(abort_on_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    cut_off_launcher();
    if (strcmp(origin, "main") == 0) {
      MPI_Abort(MPI_COMM_WORLD, 3);
    } else {
      MPI_Recv(NULL, -1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    fputs("went on\n", stderr);
    alarm(1);
  }
  MPI_Probe(1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
