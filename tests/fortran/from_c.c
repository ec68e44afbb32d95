/* The C side of the tests that mix the languages. */
#include <mpi.h>
#include <stddef.h>
#include <sys/mman.h>

/* Answers with a datatype of as many bytes as the attribute's value times the status's tag. */
void exchange_with_c(const MPI_Fint* comm, const MPI_Fint* keyval, MPI_Fint* status, const MPI_Fint* ignored,
                     MPI_Fint* made) {
  MPI_Aint* value = NULL;
  int found = 0;
  MPI_Status in_c;
  MPI_Datatype type;
  MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *keyval, &value, &found);
  MPI_Status_f2c(status, &in_c);
  MPI_Type_contiguous(found && ignored == MPI_F_STATUS_IGNORE ? (int)*value * in_c.MPI_TAG : 0, MPI_BYTE,
                      &type);
  *made = MPI_Type_c2f(type);
}

void start_in_c(const int* from, int* to, MPI_Fint* started) {
  static const int one = 1, zero = 0;
  static MPI_Datatype type;
  MPI_Request request;
  type = MPI_INT;
  MPI_Ialltoallw(from, &one, &zero, &type, to, &one, &zero, &type, MPI_COMM_SELF, &request);
  *started = MPI_Request_c2f(request);
}

void wait_in_c(MPI_Fint* started) {
  MPI_Request request = MPI_Request_f2c(*started);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  *started = MPI_Request_c2f(request);
}

/* As a GPU's memory is to the CPU. */
void* memory_out_of_reach(void) { return mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

void set_in_c(const MPI_Fint* type, const MPI_Fint* keyval, MPI_Aint* address) {
  static int value;
  MPI_Type_set_attr(MPI_Type_f2c(*type), *keyval, &value);
  *address = (MPI_Aint)&value;
}
