/* Prints what mpimux.h and the GPU queries say. */
#include <mpi.h>
#include <mpimux.h>
#include <stdio.h>

int main(void) {
  printf("%s %s %s\n", mpimux_back_end_name(), mpimux_back_end_abi(), mpimux_back_end_library());
  printf("wrappers %d, send %d, recv %d, beyond %d\n", mpimux_wrapper_count(),
         mpimux_wrapper_defines(0, "MPI_Send"), mpimux_wrapper_defines(0, "MPI_Recv"),
         mpimux_wrapper_library(9) == NULL && mpimux_function_source("MPI_No") == NULL);
  printf("MPI_Comm_size is %s\n", mpimux_function_source("MPI_Comm_size"));
  printf("gpus %d%d%d%d\n", MPIX_Query_cuda_support(), MPIX_Query_hip_support(), MPIX_Query_rocm_support(),
         MPIX_Query_ze_support());
  return 0;
}
