// Adapters end in a jump only while no error can return.
#include "support.hpp"

namespace {

// The programs whose calls this back end needs translated.
Words translated_for(const Mpi& mpi) {
  static const std::string ours = compile("jumps.c", "ours", {"-w"});
  static const std::string for_mpich = compile("jumps.c", "mpich", {"-w"}, "mpicc.mpich");
  static const std::string for_open_mpi = compile("jumps.c", "openmpi", {"-w"}, "mpicc.openmpi");
  return {ours, mpi.identity.lineage == "openmpi" ? for_mpich : for_open_mpi};
}

}  // namespace

TEST_SUITE("jumps") {
  TEST_CASE("jumps stop before a handler that returns can be in force") {
    const Variables expected{{"fatal", "jumps, then jumps."},
                             {"blocking", "jumps, then jumps."},
                             {"nonblocking", "jumps, then returns."},
                             {"keyval", "jumps, then returns."},
                             {"window", "jumps, then returns right."},
                             {"world", "jumps, then returns right right."},
                             {"profiling", "jumps, then returns right right."},
                             {"threads", "returns, then returns."}};
    for (const Mpi& mpi : {mpich(), openmpi()}) {
      for (const std::string& program : translated_for(mpi)) {
        for (const auto& [step, said] : expected) CHECK_HAS(succeed(on(mpi, {program, step})), said);
      }
      CHECK_HAS(succeed(on(mpi, {translated_for(mpi)[0], "session"})), "jumps, then returns.");
    }
  }

  TEST_CASE("every back end gets jumps") {
    for (const Mpi& mpi : mpis())
      CHECK_HAS(succeed(on(mpi, {translated_for(mpi)[0], "world"})), "jumps, then returns right right.");
  }

  TEST_CASE("a function that can jump has no error that passes no handler") {
    for (const Mpi& mpi : {mpich(), openmpi()}) {
      const std::string output =
          succeed({"sh", "-c", R"(ulimit -c 0; exec "$@")", "-", "/usr/bin/python3",
                   source("tests/programs/every_error.py"), built("lib/libmpi_abi.so.1"),
                   source("dispatch/functions.def"), built("generated/adapters.inc")},
                  {{"MPI_DLL_NAME", mpi.library}});
      REQUIRE_MESSAGE(occurrences(output, "\n") == 1, output);
      CHECK(std::stoi(output) > 500);
    }
  }

  TEST_CASE("there are none if the launcher has set such a handler") {
    const Mpi* mpi = find_mpi("Open MPI v5.");
    if (mpi == nullptr) SKIP("Open MPI 5 is not installed");
    for (const std::string& program : translated_for(*mpi)) {
      const Words job{
          built("bin/mpiexec"), "--initial-errhandler", "mpi_errors_return", "-n", "2", program, "initial"};
      CHECK_HAS(succeed(job, {{"MPI_DLL_NAME", mpi->library}}), "returns, then returns right right.");
    }
  }
}
