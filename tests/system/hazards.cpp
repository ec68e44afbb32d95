// Programs and surroundings that break other loaders.
#include "support.hpp"

TEST_SUITE_BEGIN("hazards");

TEST_CASE("environ and floating-point traps, on every MPI") {
  for (const Mpi& mpi : mpis()) CHECK_HAS(succeed(on(mpi, {hello(), "traps"})), "hello 1 of 2");
}

TEST_CASE("the first call may come from any thread or a constructor, and the last from an exit handler") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    for (const char* mode : {"race", "constructor", "atexit", "fork"})
      CHECK_HAS(succeed(on(mpi, {hello(), mode})), "hello 1 of 2");
  }
}

TEST_CASE("a killed rank ends the job") {
  for (const Mpi& mpi : {mpich(), openmpi()}) refuse(on(mpi, {hello(), "die"}), {}, {});
}

TEST_CASE("AddressSanitizer") {
  const std::string program = compile("hello.c", "sanitized", {"-fsanitize=address", "-lm"});
  for (const Mpi& mpi : {mpich(), openmpi()})
    CHECK_HAS(succeed(on(mpi, {program}), {{"ASAN_OPTIONS", "detect_leaks=0"}}), "hello 1 of 2");
}

TEST_CASE("Valgrind, with a wrapper") {
  const std::string tool = compile_library("../../examples/count.c", "libcount.so");
  CHECK_HAS(succeed({"valgrind", "-q", "--tool=none", hello()},
                    {{"MPI_DLL_NAME", "mpich"}, {"MPI_WRAP_DLL_NAME", tool}}),
            "hello 0 of 1");
}

TEST_CASE("a preloaded jemalloc") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const auto outcome = run(on(mpi, {"env", "LD_PRELOAD=libjemalloc.so.2", hello()}));
    CHECK_HAS(outcome.output, "hello 1 of 2");
    CHECK(outcome.errors == "");
  }
}

TEST_CASE("opened RTLD_LOCAL from Python, and closed") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const Words command{"/usr/bin/python3", source("tests/programs/from_python.py"),
                        built("lib/libmpi_abi.so.1")};
    CHECK(occurrences(succeed(on(mpi, command)), "python sees 2") == 2);
  }
}

TEST_CASE("Open MPI's late ROMIO plugin calls its own MPI") {
  const auto output =
      succeed(on(openmpi(), {compile("calls.c", "calls")}, {compile_library("tool.c", "libtool.so")}),
              {{"OMPI_MCA_io", "romio321"}});
  CHECK(occurrences(output, "tool: 3 sends, 1 sizes") == 2);
}

TEST_CASE("a second MPI in the process is reported with both paths") {
  const std::string program = compile(
      "hello.c", "two", {"-lm", "-Wl,--no-as-needed", "-L" + built("lib"), "-lmpi_abi", openmpi().library});
  const auto outcome = run({program}, {{"MPI_DLL_NAME", "mpich"}});
  const auto doctor = run({mpimux_command(), "doctor", "-b", "mpich", program});
  CHECK(doctor.status == 1);
  for (const auto& text : {outcome.errors, doctor.output}) {
    for (const auto& part : {std::string("second MPI"), mpich().library, openmpi().library})
      CHECK_HAS(text, part);
  }
}

TEST_CASE("binaries pass both ways between us and MPICH 5's own standard ABI") {
  const Mpi* mpi = find_mpi(" 5.0.2");
  if (mpi == nullptr) SKIP("MPICH 5 is not installed");
  const std::string their_lib = mpi->prefix() + "/lib";
  write_file("their/mpi.h", "#include <mpi_abi.h>\n");
  const auto theirs = compile(
      "hello.c", "theirs", {"-Itheir", "-I" + headers_of(*mpi), "-L" + their_lib, "-lmpi_abi", "-lm"}, "cc");
  CHECK_HAS(succeed({openmpi().launcher(), "-n", "2", theirs}, {{"LD_LIBRARY_PATH", built("lib")}}),
            "hello 1 of 2 on Open MPI");
  // Only mpimux would object to this name.
  CHECK_HAS(succeed({mpi->launcher(), "-n", "2", hello()},
                    {{"LD_LIBRARY_PATH", their_lib}, {"MPI_DLL_NAME", "none"}}),
            "hello 1 of 2 on MPICH");
  CHECK_HAS(
      succeed({mpi->launcher(), "-n", "2", hello()}, {{"MPI_DLL_NAME", their_lib + "/libmpi_abi.so.1"}}),
      "hello 1 of 2 on MPICH");
}

TEST_SUITE_END();
