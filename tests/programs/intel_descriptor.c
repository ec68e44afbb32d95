/* Calls mpi_f08's MPI_Sendrecv as ifx would, with every other number of a 4 x 3 array's first two columns. */
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

struct Descriptor {
  void* base;
  size_t element_size;
  unsigned version;
  ptrdiff_t attribute, rank, type, flags, reserved[2];
  struct {
    ptrdiff_t extent, stride_in_bytes, lower_bound;
  } dimensions[2];
};

void mpi_sendrecv_f08ts(struct Descriptor*, const int*, const int*, const int*, const int*,
                        struct Descriptor*, const int*, const int*, const int*, const int*, const int*,
                        MPI_Status*, int*);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int numbers[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  int got[4] = {0};
  struct Descriptor section = {numbers, sizeof(int), 0x80860001, .rank = 2,
                               .dimensions = {{2, 8, 0}, {2, 16, 0}}};
  struct Descriptor whole = {got, sizeof(int), 0x80860001, .rank = 1, .dimensions = {{4, 4, 0}}};
  const int count = 4;
  const int zero = 0;
  const int type = MPI_Type_toint(MPI_INTEGER);
  const int self = MPI_Comm_toint(MPI_COMM_SELF);
  int code = -1;
  MPI_Status status;
  mpi_sendrecv_f08ts(&section, &count, &type, &zero, &zero, &whole, &count, &type, &zero, &zero, &self,
                     &status, &code);
  printf("code %d: %d %d %d %d\n", code, got[0], got[1], got[2], got[3]);
  return MPI_Finalize();
}
