/* Uses a callback after it has forbidden the process to make writable memory executable. */
#include <mpi.h>
#include <stdio.h>
#include <sys/prctl.h>

enum { set_mdwe = 65, refuse_exec_gain = 1 }; /* from Linux 6.3 on */

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's
static void add(void* in, void* inout, int* count, MPI_Datatype* type) {
  if (*count == 1 && *type == MPI_INT) *(int*)inout += *(int*)in;
}

int main(int argc, char** argv) {
  const int given = 20;
  int sum = 22;
  MPI_Op op = MPI_OP_NULL;
  MPI_Init(&argc, &argv);
  if (prctl(set_mdwe, refuse_exec_gain, 0, 0, 0) != 0) puts("not forbidden");
  MPI_Op_create(add, 1, &op);
  MPI_Reduce_local(&given, &sum, 1, MPI_INT, op);
  printf("sum %d\n", sum);
  MPI_Op_free(&op);
  return MPI_Finalize();
}
