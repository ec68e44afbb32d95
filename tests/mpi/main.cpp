// Runs doctest on every rank. `--apart` runs, under MPI_THREAD_MULTIPLE, the tests that need a process
// of their own; `--huge` those that move more than 2 GiB; `--soak` a long one.
#define DOCTEST_CONFIG_IMPLEMENT
#include <unistd.h>

#include <filesystem>

#include "support.hpp"

const char* program_path = nullptr;

std::string shared_file_name() {
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return std::filesystem::temp_directory_path() / ("mpimux-test-" + std::to_string(process));
}

namespace {

int answer_parent(MPI_Comm parent, int argc, char** argv) {
  const std::array<int, 2> answer{size_of(), argc > 1 ? std::stoi(argv[1]) : 0};
  MPI_Send(answer.data(), 2, MPI_INT, 0, 0, parent);
  // MPICH 5's spawn fails if a child ends while a parent is still connecting, and its disconnect does not
  // wait.
  MPI_Barrier(parent);
  MPI_Comm_disconnect(&parent);
  return MPI_Finalize();
}

}  // namespace

int main(int argc, char** argv) {
  program_path = argv[0];
  const bool apart = argc > 1 && std::string_view(argv[1]) == "--apart";
  int provided = -1;
  MPI_Init_thread(&argc, &argv, apart ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) return answer_parent(parent, argc, argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

  doctest::Context context(argc, argv);
  if (argc > 1 && (apart || std::string_view(argv[1]) == "--huge" || std::string_view(argv[1]) == "--soak")) {
    context.addFilter("test-suite", argv[1] + 2);
  } else {
    context.setOption("test-suite-exclude", "apart,huge,soak");
  }
  context.setOption("minimal", rank_in() != 0);
  context.setOption("no-intro", true);
  context.setOption("no-colors", true);
  // The other ranks may be waiting for this one.
  if (context.run() != 0 || size_of() < 2) MPI_Abort(MPI_COMM_WORLD, 1);
  return MPI_Finalize();
}
