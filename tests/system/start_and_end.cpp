// What a program may do before MPI_Init and after MPI_Finalize, and what it may load in between.
#include "support.hpp"

namespace {

const std::string& program() {
  static const std::string path = compile("start_and_end.c", "start_and_end");
  return path;
}

}  // namespace

TEST_SUITE("starting") {
  TEST_CASE("errors, sessions and their buffers work around the world's start and end") {
    for (const Mpi& mpi : mpis()) {
      for (const char* way : {"any-time", "buffers", "session-until-exit", "sessions-around"})
        CHECK(occurrences(succeed(on(mpi, {program(), way})), "ok") == 2);
    }
  }

  TEST_CASE("a first session after MPI_Finalize is refused with the remedy, where sessions are emulated") {
    const Outcome outcome = run(on(openmpi(), {program(), "late-session"}));
    CHECK(outcome.passed());
    CHECK_HAS(outcome.output, "refused");
    CHECK_HAS(outcome.errors, "mpimux: this back end cannot start again after MPI_Finalize");
  }

  TEST_CASE("a job ends although only one of its programs has had a session") {
    for (const Mpi* mpi : {&mpich(), &openmpi()}) {
      succeed({built("bin/mpiexec"), "-n", "1", program(), "session-until-exit", ":", "-n", "1", program()},
              {{"MPI_DLL_NAME", mpi->library}});
    }
  }

  TEST_CASE("a host without MPI may load a second module after MPI_Init") {
    const std::string host = compile("start_and_end.c", "host", {"-DHOST"}, "cc");
    for (const std::string compiler : {"", "mpicc.mpich", "mpicc.openmpi"}) {
      const Words modules{compile_library("start_and_end.c", "first.so", {"-DPLUGIN"}, compiler),
                          compile_library("start_and_end.c", "second.so", {"-DPLUGIN"}, compiler)};
      for (const Mpi* mpi : {&mpich(), &openmpi()}) CHECK_HAS(succeed(on(*mpi, Words{host} + modules)), "ok");
    }
  }
}
