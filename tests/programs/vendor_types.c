/* Datatypes and error classes that only a vendor's mpi.h has. Each works or is an error, on any back end. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
  int size = 0, its_class = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
#ifdef MPICH
  int right = MPI_Type_size(MPIX_C_FLOAT16, &size) != MPI_SUCCESS || size == 2 || size == MPI_UNDEFINED;
  right &= MPI_Error_class(MPIX_ERR_REVOKED, &its_class) == MPI_SUCCESS && its_class == MPIX_ERR_REVOKED;
  right &= MPI_Error_class(MPI_Session_get_num_psets(MPI_SESSION_NULL, MPI_INFO_NULL, &size), &its_class) ==
               MPI_SUCCESS &&
           its_class == MPI_ERR_SESSION;
#elif defined(OPEN_MPI)
  int right = MPI_Type_size(MPI_2COMPLEX, &size) != MPI_SUCCESS || size == 16 || size == MPI_UNDEFINED;
  right &= MPI_Allreduce(MPI_IN_PLACE, &its_class, 1, MPI_LOGICAL2, MPI_LOR, MPI_COMM_WORLD) == MPI_SUCCESS;
#else
  const int right = size != its_class; /* no other mpi.h has any */
#endif
  if (right) puts("ok");
  return MPI_Finalize();
}
