// An ordinary MPI program that `mpimux list` and `mpimux doctor` run. It uses no C++ library, which
// leaves the choice of one to the back end.
//
//   prober route   prints the route, one "mpimux<TAB>key<TAB>value" line for each fact
//   prober ring    passes a message round at least two ranks
#include <mpi.h>
#include <mpimux.h>

#include <cstdio>
#include <cstring>

namespace {

int print_route() {
  static char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  PMPI_Get_library_version(version, &length);
  // The first newline ends anything that a wrapper has printed.
  std::printf("\nmpimux\tversion\t%.*s\n", static_cast<int>(std::strcspn(version, "\n")), version);
  for (int index = 0; const char* function = mpimux_function_name(index); ++index) {
    std::printf("mpimux\t%s\t%s\n", mpimux_function_source(function), function);
  }
  for (int index = 0; const char* quirk = mpimux_quirk(index); ++index)
    std::printf("mpimux\tquirk\t%s\n", quirk);
  for (int wrapper = 0; wrapper < mpimux_wrapper_count(); ++wrapper) {
    std::printf("mpimux\twrapper\t%s\n", mpimux_wrapper_library(wrapper));
    for (int index = 0; const char* function = mpimux_function_name(index); ++index) {
      if (mpimux_wrapper_defines(wrapper, function) != 0) std::printf("mpimux\ttakes\t%s\n", function);
    }
  }
  return 0;
}

int run_ring() {
  int rank = -1;
  int size = 0;
  int received = -1;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int left = (rank + size - 1) % size;
  MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &received, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Finalize();
  return size > 1 && received == left ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  return argc > 1 && std::strcmp(argv[1], "ring") == 0 ? run_ring() : print_route();
}
