/* A real MPI under another vendor's name: it is linked to that MPI, and says VERSION. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <string.h>

#ifndef VERSION
#define VERSION "Renamed MPI"
#endif

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

int PMPI_Get_library_version(char* version, int* length) {
  *length = (int)(stpcpy(version, VERSION) - version);
  return MPI_SUCCESS;
}

/* mpimux knows a library's family by these. */
int PMPI_Init(int* argc, char*** argv) { return REAL(PMPI_Init)(argc, argv); }

#ifdef OPEN_MPI
MPI_Fint PMPI_Comm_c2f(MPI_Comm comm) { return comm == MPI_COMM_WORLD ? 0 : REAL(PMPI_Comm_c2f)(comm); }
#else
int MPIR_Dup_fn(MPI_Comm comm __attribute__((unused)), int key __attribute__((unused)),
                void* state __attribute__((unused)), void* value, void* copy, int* flag) {
  *(void**)copy = value;
  *flag = 1;
  return MPI_SUCCESS;
}
#endif
