/* With -DPLUGIN, a library that uses MPI. Without, a program that opens the one that its argument names. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef PLUGIN
int world_size(void) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}
#else
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  printf("the plugin sees %d\n", ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "world_size"))());
  return MPI_Finalize();
}
#endif
