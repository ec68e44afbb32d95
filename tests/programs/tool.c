/* A profiling tool that counts a few calls. NAME labels its output. It reaches the next layer through
 * PMPI_, or with LATE_LOOKUP or EARLY_LOOKUP through dlsym(RTLD_NEXT), on first use or in a constructor. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifndef NAME
#define NAME "tool"
#endif

static int sends, sizes, controls;
static __typeof__(MPI_Send)* next_send;

__attribute__((constructor)) static void prepare(void) {
#ifdef EARLY_LOOKUP
  *(void**)&next_send = dlsym(RTLD_NEXT, "MPI_Send");
#elif !defined(LATE_LOOKUP)
  int started = 0;
  PMPI_Initialized(&started);
#endif
}

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  /* The arguments are in the ABI that the tool was built for. */
  if (datatype == MPI_INT && dest == MPI_PROC_NULL && comm == MPI_COMM_WORLD && sends++ == 0)
    printf("%s is first. ", NAME);
#ifdef LATE_LOOKUP
  if (!next_send) *(void**)&next_send = dlsym(RTLD_NEXT, "MPI_Send");
#elif !defined(EARLY_LOOKUP)
  next_send = PMPI_Send;
#endif
  return next_send(buf, count, datatype, dest, tag, comm);
}

int MPI_Comm_size(MPI_Comm comm, int* size) {
  sizes++;
  return PMPI_Comm_size(comm, size);
}

/* Like many tools, it does not pass this call on. */
int MPI_Pcontrol(const int level, ...) {
  controls += level;
  return MPI_SUCCESS;
}

int MPI_Finalize(void) {
  printf("%s: %d sends, %d sizes, %d controls\n", NAME, sends, sizes, controls);
  fflush(stdout);
  return PMPI_Finalize();
}
