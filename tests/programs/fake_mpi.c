/* Just enough of an MPI with the standard ABI to run hello.c on one rank, with the habits that trouble
 * a loader. Macros choose a variant. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#ifndef ABI_VERSION
#define ABI_VERSION 1
#endif

static int started, finished;
int helper_of_fake_mpi(void);

#ifndef IS_DRAFT
int PMPI_Abi_get_version(int* major, int* minor) { return *major = ABI_VERSION, *minor = 0, MPI_SUCCESS; }
#endif
int PMPI_Initialized(int* flag) { return *flag = started, MPI_SUCCESS; }
int PMPI_Finalized(int* flag) { return *flag = finished, MPI_SUCCESS; }
int PMPI_Finalize(void) { return finished = 1, MPI_SUCCESS; }
int PMPI_Comm_rank(MPI_Comm comm, int* rank) { return *rank = 0, comm ? MPI_SUCCESS : MPI_ERR_COMM; }
int PMPI_Comm_size(MPI_Comm comm, int* size) { return *size = 1, comm ? MPI_SUCCESS : MPI_ERR_COMM; }
int PMPI_Comm_get_parent(MPI_Comm* parent) { return *parent = MPI_COMM_NULL, MPI_SUCCESS; }
int MPI_Comm_size(MPI_Comm comm, int* size) { return PMPI_Comm_size(comm, size); }
int MPIX_Query_rocm_support(void) { return 1; }

int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* handler) {
  return *handler = MPI_ERRORS_RETURN, comm ? MPI_SUCCESS : MPI_ERR_COMM;
}
int PMPI_Errhandler_free(MPI_Errhandler* handler) { return *handler = MPI_ERRHANDLER_NULL, MPI_SUCCESS; }
int PMPI_Error_string(int code, char* text, int* length) {
  return *length = sprintf(text, "error %d", code), MPI_SUCCESS;
}
int PMPI_Comm_call_errhandler(MPI_Comm comm, int code) {
  printf("handler: %s, %d\n", comm == MPI_COMM_SELF ? "self" : "other", code);
  return MPI_SUCCESS;
}

int PMPI_Op_create(MPI_User_function* function, int commute, MPI_Op* op) {
  return *op = (MPI_Op)(intptr_t)function, commute ? MPI_SUCCESS : MPI_ERR_ARG;
}
int PMPI_Reduce_local(const void* in, void* inout, int count, MPI_Datatype type, MPI_Op op) {
  ((MPI_User_function*)(intptr_t)op)((void*)in, inout, &count, &type);
  return MPI_SUCCESS;
}

int PMPI_Get_library_version(char* version, int* length) {
  *length = (int)(stpcpy(version, "Fake MPI 9.9") - version);
  return MPI_SUCCESS;
}

/* It calls its own public names, both directly and through a pointer in read-only data. */
int (*const fake_mpi_pointers[])(MPI_Comm, int*) = {MPI_Comm_size};

int PMPI_Barrier(MPI_Comm comm) {
  int size = 0;
  int (*const volatile* pointer)(MPI_Comm, int*) = fake_mpi_pointers;
  MPI_Comm_size(comm, &size);
  return (*pointer)(comm, &size);
}

int PMPI_Init(int* argc __attribute__((unused)), char*** argv __attribute__((unused))) {
#ifdef NEEDS_HELPER
  helper_of_fake_mpi();
#endif
  return started = 1, MPI_SUCCESS;
}

__attribute__((constructor)) static void call_mpi_while_loading(void) {
  int flag = 0;
  PMPI_Initialized(&flag);
}
