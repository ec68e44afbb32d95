/* Answers with a datatype of as many bytes as the attribute's value times the status's tag. */
#include <mpi.h>
#include <stddef.h>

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
