/* A program that names a region through MPI_Pcontrol, or with TOOL a wrapper that prints what it is given. */
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>

#ifdef TOOL
int MPI_Pcontrol(const int level, ...) {
  va_list rest;
  va_start(rest, level);
  const char* name = va_arg(rest, const char*);
  const double weight = va_arg(rest, double);
  int sum = 0;
  for (int i = 0; i < 8; i++) sum += va_arg(rest, int);
  va_end(rest);
  printf("level %d, %s, %g, %d\n", level, name, weight, sum);
  return PMPI_Pcontrol(level);
}
#else
int main(void) {
  MPI_Init(NULL, NULL);
  /* More than fit in registers. */
  MPI_Pcontrol(2, "solve", 0.5, 1, 2, 3, 4, 5, 6, 7, 8);
  return MPI_Finalize();
}
#endif
