// The site's file, and the MPI that is taken when nothing is set.
#include "support.hpp"

namespace {

void runs_on(const std::string& version, const Variables& variables) {
  CHECK(succeed({hello()}, variables) == "hello 0 of 1 on " + version + "\n");
}

const std::string& other_prefix() {
  static const std::string path =
      fs::path(renamed(mpich(), "other/lib/libmpi.so.12", "Other MPI")).parent_path().parent_path();
  return path;
}

}  // namespace

TEST_SUITE("site") {
  TEST_CASE("a site sets the default and names MPIs, and the environment overrides it") {
    const std::string file =
        write_file("site.env",
                   "\xef\xbb\xbf# ours\r\n\r\n  export mpi_dll_name = \"Fast\"  # tuned\r\n"
                   "MPI_WRAP_DLL_NAME=\r\nMPIMUX_NAMES=fast=" +
                       other_prefix() + "\r\n");
    runs_on("Other MPI", {{"MPIMUX_CONFIG", file}});
    runs_on("Other MPI", {{"MPIMUX_CONFIG", file}, {"MPI_DLL_NAME", ""}});
    runs_on(version_of(openmpi()), {{"MPIMUX_CONFIG", file}, {"MPI_DLL_NAME", "openmpi"}});
    CHECK_HAS(succeed({openmpi().launcher(), "-n", "2", hello()}, {{"MPIMUX_CONFIG", file}}),
              "hello 1 of 2 on Open MPI");
    CHECK_HAS(succeed({mpimux_command(), "list"}, {{"MPIMUX_CONFIG", file}}), "fast ");
    CHECK_HAS(run({mpimux_command(), "doctor"}, {{"MPIMUX_CONFIG", file}}).output,
              "MPI_DLL_NAME in " + file + ", line 3");
  }

  TEST_CASE("a site's wrapper can be turned off") {
    const std::string file =
        write_file("wrapped.env", "MPI_WRAP_DLL_NAME=" + compile_library("tool.c", "libtool.so"));
    CHECK_HAS(succeed({hello()}, {{"MPIMUX_CONFIG", file}}), "tool: ");
    CHECK_FALSE(has(succeed(on(mpich(), {hello()}), {{"MPIMUX_CONFIG", file}, {"MPI_WRAP_DLL_NAME", "none"}}),
                    "tool: "));
  }

  TEST_CASE("a bad file is refused with its line") {
    refuse({hello()}, {{"MPIMUX_CONFIG", "absent.env"}}, {"absent.env", "MPIMUX_CONFIG", "No such file"});
    refuse({hello()}, {{"MPIMUX_CONFIG", write_file("typo.env", "\nMPI_DLL_NAM=mpich\n")}},
           {"typo.env, line 2", "MPI_DLL_NAM\"", "These can: "});
    refuse({hello()}, {{"MPIMUX_CONFIG", write_file("bare.env", "mpich\n")}}, {"line 1", "NAME=VALUE"});
    refuse({hello()}, {{"MPIMUX_CONFIG", write_file("wrong.env", "MPI_DLL_NAME=mpch\n")}},
           {"no MPI named \"mpch\"", "wrong.env, line 1"});
  }

  TEST_CASE("the MPI of a conda environment or a module comes before the system's") {
    runs_on("Other MPI", {{"MPI_DLL_PATH", ""}, {"CONDA_PREFIX", other_prefix()}});
    write_file(other_prefix() + "/bin/mpiexec", "#!/bin/sh\n", true);
    runs_on("Other MPI", {{"MPI_DLL_PATH", ""}, {"PATH", other_prefix() + "/bin:/usr/bin"}});
    runs_on(version_of(mpich()), {{"MPI_DLL_PATH", ""}, {"CONDA_PREFIX", fs::current_path()}});
  }
}
