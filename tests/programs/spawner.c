/* Spawns the program that its argument names. As that child, it tells its parent which MPI it runs on. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  static char version[8192];
  int length = 0;
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL) {
    if (argc < 2) return 1;
    MPI_Comm_spawn(argv[1], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Bcast(version, 100, MPI_CHAR, 0, other);
    printf("the child runs on %s\n", version);
  } else {
    MPI_Get_library_version(version, &length);
    MPI_Bcast(version, 100, MPI_CHAR, MPI_ROOT, other);
  }
  MPI_Barrier(other);
  MPI_Comm_disconnect(&other);
  return MPI_Finalize();
}
