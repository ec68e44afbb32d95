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

TEST_CASE("ThreadSanitizer, under the audit library") {
  const std::string program = compile("hello.c", "threaded", {"-fsanitize=thread", "-lm"}, "mpicc.mpich");
  // It cannot place its shadow memory under every kernel's randomisation.
  CHECK_HAS(succeed(Words{"setarch", "-R"} + on(openmpi(), {program}), {{"TSAN_OPTIONS", "report_bugs=0"}}),
            "hello 1 of 2");
}

TEST_CASE("Valgrind finds no error in a clean program") {
  const Words valgrind{"valgrind", "-q", "--error-exitcode=9", hello()};
  CHECK_HAS(succeed(Words{mpimux_command(), "run", "-b", "mpich", "--"} + valgrind), "hello 0 of 1");
}

TEST_CASE("callbacks work where writable memory may not become executable") {
  const std::string program = compile("no_new_code.c", "no_new_code");
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const std::string output = succeed(on(mpi, {program}));
    CHECK_HAS(output, "sum 42");
    if (has(output, "not forbidden")) SKIP("this kernel cannot forbid new code");
  }
}

TEST_CASE("the assembly keeps a build's protection of branches") {
  for (const char* file : {"thunk_code.S", "watched_lookup.S"}) {
    succeed({"cc", "-c", "-fcf-protection", "-I" + source(""), source("dispatch/") + file, "-o", "marked.o"});
    CHECK_HAS(succeed({"readelf", "-n", "marked.o"}), "IBT, SHSTK");
  }
}

TEST_CASE("given a path, a rank adds few calls to the file system") {
  write_file("first_call.c", "#include <mpi.h>\nint main(void) { int flag; return MPI_Initialized(&flag); }");
  succeed({built("bin/mpicc"), "first_call.c", "-o", "ours"});
  succeed({"mpicc.mpich", "first_call.c", "-o", "native"});
  // glibc tries a score of folders under any run path, which each MPI outside /usr has too.
  succeed({"mpicc.mpich", "first_call.c", "-o", "with_path", "-Wl,-rpath," + built("lib")});
  const auto calls_of = [](const std::string& program, const Words& before = {}) {
    succeed(before + Words{"strace", "-f", "-e", "trace=%file", "-o", "calls", program},
            {{"MPI_DLL_NAME", mpich().library}, {"MPIMUX_CONFIG", ""}});
    return occurrences(read_file("calls"), "\n");
  };
  CHECK(calls_of("./ours") - calls_of("./with_path") <= 15);
  succeed({"mpicc.openmpi", "first_call.c", "-o", "for_open_mpi"});
  for (const char* program : {"./native", "./for_open_mpi"})
    CHECK(calls_of(program, {mpimux_command(), "run", "--"}) - calls_of("./native") <= 15);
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
  const std::string program =
      compile("hello.c", "two",
              {"-I" + built("include"), "-lm", "-Wl,--no-as-needed,-rpath," + built("lib"),
               built("lib/libmpi_abi.so.1"), openmpi().library},
              "cc");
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
