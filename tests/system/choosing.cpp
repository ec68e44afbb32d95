// Choosing a back end by variable, and the messages when that fails.
#include <unistd.h>

#include "support.hpp"

namespace {

const std::string& fake() {
  static const std::string path = compile_library("fake_mpi.c", "fake/lib/libmpi_abi.so.1",
                                                  {"-I" + built("include"), "-Wl,-z,relro,-z,now"}, "cc");
  return path;
}

void runs_on(const std::string& version, const Variables& variables) {
  CHECK(succeed({hello()}, variables) == "hello 0 of 1 on " + version + "\n");
}

void refused(const std::string& value, const std::string& cause, Variables variables = {}) {
  variables["MPI_DLL_NAME"] = value;
  const std::string errors =
      refuse({hello()}, variables, {"mpimux: ", "MPI_DLL_NAME", '"' + value + '"', cause});
  CHECK(occurrences(errors, "\n") == 1);
}

}  // namespace

TEST_SUITE_BEGIN("choosing");

TEST_CASE("one binary runs on every MPI, with and without a wrapper") {
  const std::string tool = compile_library("tool.c", "libtool.so");
  for (const Mpi& mpi : mpis()) {
    MESSAGE("on ", mpi.name, ": ", version_of(mpi));
    for (const std::string& wrapper : {std::string(), tool}) {
      const auto output = succeed({mpi.launcher(), "-n", "2", hello()},
                                  {{"MPI_DLL_NAME", mpi.name}, {"MPI_WRAP_DLL_NAME", wrapper}});
      CHECK_HAS(output, "hello 1 of 2 on " + version_of(mpi));
      CHECK(occurrences(output, "tool: 0 sends, 1 sizes") == (wrapper.empty() ? 0 : 2));
    }
  }
}

TEST_CASE("a name works as people type it") {
  for (const char* name : {"OpenMPI", " openmpi\r\n", "\"openmpi\"", "Open MPI"})
    runs_on(version_of(openmpi()), {{"MPI_DLL_NAME", name}});
  runs_on(version_of(mpich()), {{"MPI_DLL_NAME", ""}});
}

TEST_CASE("a prefix, a path or a file name chooses, and the contents tell the ABI") {
  runs_on("Fake MPI 9.9", {{"MPI_DLL_NAME", fake()}});
  runs_on("Fake MPI 9.9", {{"MPI_DLL_NAME", "./fake/"}});
  runs_on("Fake MPI 9.9", {{"MPI_DLL_NAME", "libmpi_abi.so.1"},
                           {"MPI_DLL_PATH", ":/nowhere: " + fs::absolute("fake").string() + " :"}});
  fs::create_directories("odd");
  fs::create_symlink(openmpi().library, "odd/libmpich.so.12");
  runs_on(version_of(openmpi()), {{"MPI_DLL_NAME", "odd/libmpich.so.12"}});
}

TEST_CASE("MPICH_CHANNEL counts only when MPI_DLL_NAME does not") {
  fs::create_directories("channels");
  fs::copy_file(fake(), "channels/libmpichfast.so");
  runs_on("Fake MPI 9.9", {{"MPICH_CHANNEL", "fast"}, {"MPI_DLL_PATH", "channels"}, {"MPI_DLL_NAME", " "}});
  runs_on(version_of(mpich()), {{"MPICH_CHANNEL", "Nemesis"}});
  runs_on(version_of(mpich()), {{"MPICH_CHANNEL", "sock"}});
  runs_on("Fake MPI 9.9", {{"MPICH_CHANNEL", "none"}, {"MPI_DLL_NAME", fake()}});
  refuse({hello()}, {{"MPICH_CHANNEL", "none"}}, {"libmpichnone.so", "MPICH_CHANNEL"});
}

TEST_CASE("the current folder is not searched") {
  fs::copy_file(fake(), "libhere.so");
  refused("libhere.so", "./libhere.so", {{"MPI_DLL_PATH", "::"}, {"LD_LIBRARY_PATH", ".:"}});
  refuse({hello()}, {{"MPI_WRAP_DLL_NAME", "libhere.so"}}, {"MPI_WRAP_DLL_NAME", "not searched"});
}

TEST_CASE("a setgid program ignores the variables") {
  if (geteuid() != 0) SKIP("making a program of another group takes root");
  fs::copy_file(hello(), "privileged");
  REQUIRE(chown("privileged", 0, 65534) == 0);
  fs::permissions("privileged", fs::perms::set_gid, fs::perm_options::add);
  const auto outcome =
      run({"./privileged"},
          {{"MPI_DLL_NAME", fake()}, {"MPI_WRAP_DLL_NAME", "/nowhere.so"}, {"MPIMUX_DEBUG", "1"}});
  CHECK_HAS(outcome.output, "on MPICH");
  CHECK_FALSE(has(outcome.errors, "mpimux"));
}

TEST_CASE("a bad back end gives one message, and no other MPI takes its place") {
  refused("mpch", "Found: ");
  refused("/nowhere/libmpi.so", "does not exist");
  refused("/proc/self/", "no MPI library in the folder");
  refused(write_file("text.so", "INPUT(-lmpi)\n"), "not an ELF");
  refused(write_file("empty.so", ""), "is empty");
  refused(hello(), "is a program");
  refused(built("lib/libmpi_abi.so.1"), "own front");
  const std::string helper = compile_library("helper.c", "gone/libhelper.so", {}, "cc");
  refused(helper, "not an MPI library");

  std::string bytes = read_file(openmpi().library);
  refused(write_file("cut/lib/libmpi.so.40", bytes.substr(0, bytes.size() / 2)), "truncated");
  refused("openmpi", "truncated", {{"MPI_DLL_PATH", "cut"}});
  bytes[18] = 21;
  refused(write_file("power.so", bytes), "another architecture (POWER");

  const Words flags{"-I" + built("include")};
  refused(compile_library("fake_mpi.c", "future.so", flags + Words{"-DABI_VERSION=2"}, "cc"), "version 2");
  const auto needy =
      compile_library("fake_mpi.c", "needy.so", flags + Words{"-DNEEDS_HELPER", "-Lgone", "-lhelper"}, "cc");
  refused(needy, "libhelper.so: cannot open");
}

TEST_CASE("a bad wrapper gives one message") {
  for (const auto& [value, cause] :
       Variables{{"/nowhere.so", "does not exist"},
                 {"nothing", "no library named"},
                 {mpich().library, "is an MPI"},
                 {built("lib/libmpi_abi.so.1"), "own front"},
                 {compile_library("helper.c", "libplain.so", {}, "cc"), "exports no MPI_ function"}}) {
    CHECK(occurrences(refuse({hello()}, {{"MPI_WRAP_DLL_NAME", value}}, {"MPI_WRAP_DLL_NAME", value, cause}),
                      "\n") == 1);
  }
}

TEST_CASE("MPIMUX_DEBUG tells what was tried and chosen") {
  const auto errors =
      run({hello()}, {{"MPIMUX_DEBUG", "1"}, {"MPI_DLL_NAME", "openmpi"}, {"MPI_DLL_PATH", "/nowhere"}})
          .errors;
  CHECK_HAS(errors, "looking in /nowhere");
  CHECK_HAS(errors, "(from MPI_DLL_NAME): found under");
  CHECK(run({hello()}, {{"MPIMUX_DEBUG", "0"}}).errors == "");
}

TEST_CASE("MPIMUX_PRELOAD supplies symbols to the back end") {
  const auto needy = compile_library("fake_mpi.c", "unlinked.so",
                                     {"-I" + built("include"), "-DNEEDS_HELPER", "-Wl,-z,now"}, "cc");
  refused(needy, "helper_of_fake_mpi");
  runs_on("Fake MPI 9.9",
          {{"MPI_DLL_NAME", needy}, {"MPIMUX_PRELOAD", compile_library("helper.c", "libgtl.so", {}, "cc")}});
}

TEST_CASE("mpimux.h and the GPU queries answer for the loaded back end") {
  const std::string queries = compile("queries.c", "queries");
  CHECK(succeed({queries},
                {{"MPI_DLL_NAME", fake()}, {"MPI_WRAP_DLL_NAME", compile_library("tool.c", "libq.so")}}) ==
        "other standard " + fake() +
            "\nwrappers 1, send 1, recv 0, beyond 1\nMPI_Comm_size is direct\ngpus 0110\n");
  CHECK(succeed({queries}, {{"MPI_DLL_NAME", "mpich"}}) ==
        "mpich mpich " + mpich().library +
            "\nwrappers 0, send 0, recv 0, beyond 1\nMPI_Comm_size is adapter\ngpus 0000\n");
}

TEST_CASE("a back end's calls to its own names reach no wrapper") {
  const Variables variables{{"MPI_DLL_NAME", fake()},
                            {"MPI_WRAP_DLL_NAME", compile_library("tool.c", "libinner.so")}};
  CHECK_HAS(succeed({hello()}, variables), "tool: 0 sends, 1 sizes");
}

TEST_CASE("a missing function raises MPI_ERR_UNSUPPORTED_OPERATION, by name") {
  const std::string program = compile("missing.c", "missing");
  const std::string fake =
      compile_library("fake_mpi.c", "lacking/libmpi_abi.so.1", {"-I" + built("include")}, "cc");
  const Variables variables{{"MPI_DLL_NAME", fake}};
  const auto output = succeed({program}, variables);
  CHECK_HAS(output, "handler: self, 55\nreturned unsupported: ");
  CHECK_HAS(output, "MPI_Close_port in " + fake);
  refuse({program, "early"}, variables, {"MPI_Close_port", fake});
}

TEST_CASE("no rank runs on after an error under MPI_ERRORS_ABORT") {
  const std::string program = compile("unheard_abort.c", "unheard_abort");
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const std::string log = mpi.name + " aborted";
    refuse(on(mpi, with_errors_in(log, {program, "MPI_ERRORS_ABORT"})), {}, {});
    CHECK_HAS(read_file(log), "MPI_ERRORS_ABORT");
    CHECK_FALSE(has(read_file(log), "went on"));
  }
}

TEST_CASE("no real MPI leaves a function missing") {
  for (const Mpi& mpi : mpis()) {
    const std::string route = succeed({built("lib/mpimux/prober"), "route"}, {{"MPI_DLL_NAME", mpi.library}});
    const auto from = [&](const std::string& stage) { return occurrences(route, "\t" + stage + "\t"); };
    INFO(mpi.name);
    CHECK(from("missing") == 0);
    CHECK(from("direct") + from("adapter") + from("emulation") == 664);
  }
}

TEST_SUITE_END();
