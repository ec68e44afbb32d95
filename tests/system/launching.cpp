// Launchers: the vendors' own, and our mpiexec and `mpimux run` on top of them.
#include <fmt/format.h>
#include <unistd.h>

#include "support.hpp"

namespace {

std::string mpiexec(const Mpi& mpi, const Words& arguments, Variables variables = {}) {
  variables["MPI_DLL_NAME"] = mpi.name;
  return succeed(Words{built("bin/mpiexec")} + arguments, variables);
}

}  // namespace

TEST_SUITE_BEGIN("pairs");

TEST_CASE("every pair of launcher and library runs a true job or fails clearly") {
  int working = 0;
  for (const Mpi& launcher : mpis()) {
    for (const Mpi& library : mpis()) {
      const auto outcome =
          run({launcher.launcher(), "-n", "2", hello()}, {{"MPI_DLL_NAME", library.library}});
      INFO(launcher.name, " starting ", library.name, ": ", outcome.output, outcome.errors);
      CHECK_FALSE(outcome.timed_out);
      CHECK_FALSE(has(outcome.output, " of 1 "));
      if (outcome.passed()) {
        ++working;
        CHECK_HAS(outcome.output, "hello 1 of 2 on " + version_of(library));
      } else {
        CHECK(launcher.name != library.name);
        for (const auto& part : {std::string("started 2 ranks"), library.library, library.launcher()})
          CHECK_HAS(outcome.errors, part);
      }
    }
  }
  MESSAGE(working, " of ", mpis().size() * mpis().size(), " pairs run; the others are refused");
}

TEST_CASE("with nothing set, each launcher gets its own MPI, through a script and env") {
  const auto script = write_file("job.sh", "#!/bin/sh\nenv \"$1\"\nexit $?\n", true);
  for (const Mpi& mpi : mpis()) {
    CHECK_HAS(succeed({mpi.launcher(), "-n", "2", script, hello()}, {{"MPI_DLL_PATH", ""}}),
              "hello 1 of 2 on " + version_of(mpi));
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("launching");

TEST_CASE("a Slurm step is checked, and a shell or a plain command in an allocation is not") {
  const Variables allocation{{"SLURM_JOB_ID", "7"}, {"SLURM_NTASKS", "4"}, {"MPI_DLL_NAME", "mpich"}};
  const auto with = [&](Variables more) { return more.insert(allocation.begin(), allocation.end()), more; };
  refuse({hello()}, with({{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "4"}}),
         {"srun started 4 ranks", "world of 1", "--mpi"});
  succeed({hello()}, allocation);
  succeed({hello()}, with({{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "1"}}));
  succeed({hello()}, with({{"SLURM_STEP_ID", "4294967290"}, {"SLURM_STEP_NUM_TASKS", "4"}}));
  succeed({hello()}, with({{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_PTY_PORT", "1"}}));
  succeed({hello()},
          with({{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"MPIMUX_CHECK_LAUNCHER", "off"}}));
  // There the step is the launcher's daemon.
  CHECK_HAS(mpiexec(mpich(), {"-n", "2", hello()}, {{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "1"}}),
            "hello 1 of 2");
}

TEST_CASE("one spelling of mpiexec works on every MPI") {
  fs::create_directories("a folder");
  write_file("hosts", "\xef\xbb\xbf# this machine\r\n\r\n  localhost slots = 2\r\n");
  const std::string show = R"(printf '%s\n' "$0:$G:$X:$L:${PWD##*/}:$MPI_DLL_NAME:$*")";
  for (const Mpi& mpi : mpis()) {
    CAPTURE(mpi.name);
    const auto output = mpiexec(mpi,
                                {"--oversubscribe",
                                 "--allow-run-as-root",
                                 "-genv",
                                 "G",
                                 "a b",
                                 "-x",
                                 "X",
                                 "-np",
                                 "1",
                                 "-env",
                                 "L",
                                 "one",
                                 "-wdir",
                                 "a folder",
                                 "sh",
                                 "-c",
                                 show,
                                 "A",
                                 "-n",
                                 "*",
                                 "$HOME",
                                 ":",
                                 "-n",
                                 "2",
                                 "sh",
                                 "-c",
                                 show,
                                 "B"},
                                {{"X", "x=y"}});
    CHECK_HAS(output, "A:a b:x=y:one:a folder:" + mpi.library + ":-n * $HOME\n");
    CHECK(occurrences(output, fmt::format("B:a b:x=y::{}:{}:\n", fs::current_path().filename().string(),
                                          mpi.library)) == 2);
    CHECK_HAS(mpiexec(mpi, {"-host", "localhost", "-n", "1", hello(), ":", "-host", "localhost", "-n", "1",
                            hello()}),
              "hello 1 of 2");
    CHECK_HAS(mpiexec(mpi, {"-hostfile", "hosts", "-n", "2", hello()}), "hello 1 of 2");
  }
}

TEST_CASE("other options, input, signals and the exit status pass through") {
  CHECK_HAS(mpiexec(mpich(), {"-prepend-rank", "-ppn", "2", "-n", "2", hello()}), "[1] hello 1");
  CHECK_HAS(mpiexec(openmpi(),
                    {"--tag-output", "--map-by", "node", "--mca", "btl", "self,vader", "-n", "2", hello()}),
            "<stdout>:hello 1");
  CHECK_HAS(succeed({built("bin/mpirun"), "-genv", "MPI_DLL_NAME", "openmpi", "-n", "2", hello()}),
            "of 2 on Open MPI");
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const Variables variables{{"MPI_DLL_NAME", mpi.name}};
    CHECK(succeed({"sh", "-c", "echo words | \"$0\" -n 1 head -n 1", built("bin/mpiexec")}, variables) ==
          "words\n");
    CHECK(run({built("bin/mpiexec"), "-n", "1", "sh", "-c", "exit 7"}, variables).status == 7);
    const std::string rank = "trap 'echo got it; exit 0' USR1; echo >ready; while :; do sleep 0.1; done";
    const std::string script =
        R"(rm -f ready; "$0" -n 1 sh -c "$1" & until [ -e ready ]; do sleep 0.1; done; kill -USR1 $!; wait)";
    CHECK_HAS(succeed({"sh", "-c", script, built("bin/mpiexec"), rank}, variables), "got it");
  }
}

TEST_CASE("slots, patterns and odd words mean the same on every MPI") {
  write_file("twice", "localhost:1\nlocalhost:1\n");
  const std::string odd = write_file("a=b/show", "#!/bin/sh\necho \"$OWN $PAT_ONE $PAT_TWO $*\"\n", true);
  for (const Mpi& mpi : mpis()) {
    CAPTURE(mpi.name);
    CHECK_HAS(mpiexec(mpi, {"-hostfile", "twice", "-n", "2", hello()}), "hello 1 of 2");
    CHECK_HAS(mpiexec(mpi, {"-host", "localhost:2", "-n", "2", hello()}), "hello 1 of 2");
    CHECK(mpiexec(mpi, {"-x", "PAT_*", "-n", "1", "-env", "OWN", "0", odd, "3", ":", "-n", "1", "true"},
                  {{"PAT_ONE", "1"}, {"PAT_TWO", "2"}}) == "0 1 2 3\n");
    CHECK(succeed({mpimux_command(), "run", "-b", mpi.name, "-n", "1", "--", "echo", "a", ":", "b"}) ==
          "a : b\n");
    CHECK_HAS(mpiexec(mpi, {"--version"}), succeed({mpi.launcher(), "--version"}));
  }
}

TEST_CASE("Open MPI's list of variables is extended, wherever it is set") {
  const Words show{"-n", "1", "sh", "-c", "echo $LISTED $MPI_DLL_NAME"};
  write_file("home/.openmpi/mca-params.conf", "mca_base_env_list = LISTED=yes\n");
  for (const Mpi& mpi : mpis()) {
    if (mpi.identity.lineage != "openmpi") continue;
    const std::string expected = "yes " + mpi.library + "\n";
    CHECK(mpiexec(mpi, Words{"--mca", "mca_base_env_list", "LISTED=yes"} + show) == expected);
    CHECK(mpiexec(mpi, show, {{"OMPI_MCA_mca_base_env_list", "LISTED=yes"}}) == expected);
    CHECK(mpiexec(mpi, show, {{"HOME", fs::absolute("home")}}) == expected);
  }
}

TEST_CASE("mpiexec names what is wrong") {
  const Words mpiexec{built("bin/mpiexec")};
  refuse(mpiexec, {}, {"needs a program"});
  refuse(mpiexec + Words{"-n", "two", hello()}, {}, {"-n takes a number", "two"});
  refuse(mpiexec + Words{"-hostfile", "absent", hello()}, {}, {"host file absent", "No such file"});
  refuse(mpiexec + Words{"-hostfile", write_file("bad", "a\nb:many\n"), hello()}, {}, {"line 2", "many"});
  refuse(mpiexec + Words{hello()}, {{"MPI_DLL_NAME", "mpch"}}, {"no MPI named \"mpch\""});
}

TEST_CASE("without -n, mpimux run becomes the program") {
  const auto output =
      succeed({"sh", "-c", R"(echo $$; exec "$0" run -b OpenMPI sh -c 'echo $$ $MPI_DLL_NAME $0' -n)",
               mpimux_command()});
  const std::string process = output.substr(0, output.find('\n'));
  CHECK(output == fmt::format("{0}\n{0} {1} -n\n", process, openmpi().library));
  CHECK(run({mpimux_command(), "run", "--", "./absent"}).status == 127);
}

TEST_CASE("a job with a wrapper runs across two network namespaces") {
  if (geteuid() != 0) SKIP("making network namespaces takes root");
  compile_library("tool.c", "libtool.so");
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const auto output = succeed({source("tests/system/two-hosts"), built("bin/mpiexec"), hello(), "meet"},
                                {{"MPI_DLL_NAME", mpi.name}, {"MPI_WRAP_DLL_NAME", "./libtool.so"}});
    for (const auto* part : {"rank on first", "rank on second", "hello 0 of 2", "hello 1 of 2"})
      CHECK_HAS(output, part);
    CHECK(occurrences(output, "tool: 0 sends, 1 sizes") == 2);
    CHECK(occurrences(output, version_of(mpi)) == 2);
  }
}

TEST_CASE("under a vendor's launcher, remote ranks load the MPI that local ones load") {
  if (geteuid() != 0) SKIP("making network namespaces takes root");
  const Mpi* mpi = find_mpi(" 5.0.2");
  if (mpi == nullptr) SKIP("MPICH 5 is not installed");
  const auto output = succeed({source("tests/system/two-hosts"), mpi->launcher(), hello(), "meet"});
  CHECK_MESSAGE(occurrences(output, " of 2 on " + version_of(*mpi)) == 2, output);
}

TEST_SUITE_END();
