// The MPI that was asked for serves the calls, or the run fails and says why.
#include <fmt/format.h>

#include "support.hpp"

namespace {

const Words by_name{"/usr/bin/python3", source("tests/programs/by_name.py")};

const std::string& hello_for_open_mpi() {
  static const std::string path = compile("hello.c", "hello.openmpi", {"-lm"}, "mpicc.openmpi");
  return path;
}

std::string plugin_from(const std::string& compiler) {
  return compile_library("plugin.c", fs::path(compiler).filename() / "libplugin.so", {"-DPLUGIN"}, compiler);
}

}  // namespace

TEST_SUITE("switching") {
  TEST_CASE("an MPI that is opened by name is switched, and tells its true ABI") {
    const Variables abis{
        {"libmpi.so.12", "mpich"},      {"libmpich.so", "mpich"},       {"libmpi.so.40", "openmpi"},
        {"libmpi_abi.so", "standard"},  {mpich().library, "mpich"},     {openmpi().library, "openmpi"},
        {"libmpi_cray.so.12", "mpich"}, {"libmpi_ibm.so.3", "openmpi"}, {"libmpi.so", ""}};
    for (const Mpi& mpi : {mpich(), openmpi()}) {
      for (const auto& [name, abi] : abis) {
        CHECK_HAS(succeed(on(mpi, by_name + Words{name})), abi + " ABI, 2 ranks on " + version_of(mpi));
      }
    }
  }

  TEST_CASE("an MPI under a name that does not tell is refused") {
    fs::copy_file(mpich().library, "libsomething.so");
    refuse(on(openmpi(), with_errors_in("errors", by_name + Words{"./libsomething.so"})), {}, {});
    CHECK_HAS(read_file("errors"), "libsomething.so, for whose name or version mpimux has no front");
  }

  TEST_CASE("matrix and test pass only a run that the MPI has served") {
    const Words matrix{mpimux_command(), "matrix", "-b", "mpich", "-n", "1", "--"};
    const Words test{mpimux_command(), "test", "-b", "mpich", "-n", "1"};
    const Words past_mpimux{"env", "-u", "LD_AUDIT", hello_for_open_mpi()};
    const Words on_another{"env", "MPI_DLL_NAME=openmpi", hello()};
    for (const auto& [command, cause] : {std::pair{Words{"true"}, "no process of the run called"},
                                         {past_mpimux, "no process of the run called"},
                                         {on_another, "a process of the run used"}}) {
      const Outcome outcome = run(matrix + command);
      CHECK(outcome.status == 1);
      for (const char* part : {cause, "not served", "0 of 1 runs passed"}) CHECK_HAS(outcome.output, part);
      refuse(test + command, {}, {cause});
    }
    CHECK_HAS(succeed(test + Words{hello_for_open_mpi()}), "on MPICH");
    CHECK(run(test + Words{"--skip-status", "77", "sh", "-c", "exit 77"}).status == 77);
  }

  TEST_CASE("a Makefile's own flags for an MPI do not tie a program to it") {
    Words flags{"-lm", "-lmpi", "-l", "mpich", openmpi().library};
    // This one has a libmpi_abi.so.1 of its own.
    if (const Mpi* conda = find_mpi(" 5.0.2"))
      flags = flags + Words{"-L" + conda->prefix() + "/lib", "-Wl,-rpath," + conda->prefix() + "/lib"};
    const std::string program = compile("hello.c", "flagged", flags);
    for (const Mpi& mpi : {mpich(), openmpi()})
      CHECK(succeed({program}, {{"MPI_DLL_NAME", mpi.name}}) == "hello 0 of 1 on " + version_of(mpi) + "\n");
  }

  TEST_CASE("programs that a file names are switched") {
    write_file("job", fmt::format("\xef\xbb\xbf# two parts\r\n\r\n-n 1 {}\r\n  -np 1 \\\r\n \"{}\"\r\n",
                                  hello_for_open_mpi(), hello()));
    for (const Mpi& mpi : {mpich(), openmpi()}) {
      for (const char* option : {"-configfile", "--app"}) {
        const auto output = succeed({built("bin/mpiexec"), option, "job"}, {{"MPI_DLL_NAME", mpi.name}});
        CHECK_MESSAGE(occurrences(output, " of 2 on " + version_of(mpi)) == 2, output);
      }
    }
  }

  TEST_CASE("a prebuilt child is switched to its parent's MPI") {
    const std::string parent = compile("spawner.c", "parent");
    const std::string child = compile("spawner.c", "child", {}, "mpicc.mpich");
    CHECK_HAS(succeed(on(openmpi(), {parent, child})), "the child runs on " + version_of(openmpi()));
  }

  TEST_CASE("a library that was built for another ABI is refused by name") {
    const std::string library = plugin_from("mpicc.openmpi");
    const std::string program = compile("hello.c", "mixed", {"-lm", "-Wl,--no-as-needed", library});
    const Words expected{library + " was built for Open MPI's ABI",
                         "Rebuild libplugin.so with mpimux's mpicc"};
    for (const Mpi& mpi : {mpich(), openmpi()}) {
      refuse({program}, {{"MPI_DLL_NAME", mpi.name}}, expected);
      refuse(on(mpi, {program}), {}, expected);
    }
    const Outcome doctor = run({mpimux_command(), "doctor", program});
    CHECK(doctor.status == 1);
    CHECK_HAS(doctor.output, library + " was built for");
  }

  TEST_CASE("so is a plugin, with mpimux's launcher or without") {
    const std::string program = compile("plugin.c", "host");
    CHECK_HAS(succeed({program, plugin_from(built("bin/mpicc"))}), "the plugin sees 1");
    for (const char* compiler : {"mpicc.mpich", "mpicc.openmpi"}) {
      const Words command{program, plugin_from(compiler)};
      refuse(command, {}, {command[1] + " was built for"});
      refuse(Words{mpimux_command(), "run", "--"} + command, {}, {command[1] + " was built for"});
    }
  }

  TEST_CASE("ranks with different wrappers or back ends stop with a message") {
    const auto job_with = [](const std::string& setting) {
      fs::remove("errors");
      const Words rank = with_errors_in("errors", {hello()});
      refuse(Words{mpich().launcher(), "-n", "1"} + rank + Words{":", "-n", "1", "env", setting} + rank,
             {{"MPI_DLL_NAME", "mpich"}}, {});
      return read_file("errors");
    };
    const std::string errors = job_with("MPI_WRAP_DLL_NAME=" + compile_library("tool.c", "libtool.so"));
    for (const char* part : {"the ranks of this job differ", "rank 0 on ", "no wrapper", "libtool.so"})
      CHECK_HAS(errors, part);
    const std::string other = renamed(mpich(), "other/libmpi.so.12", "MPICH Version: 4.1.9");
    CHECK_HAS(job_with("MPI_DLL_NAME=" + other), " has " + other);
  }
}
