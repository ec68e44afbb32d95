// Jobs on two nodes of a real Slurm. CTest runs these inside slurm-cluster.
#include <fmt/format.h>

#include "support.hpp"

namespace {

const Words srun{"srun", "-N", "2", "-n", "2"};
const Words salloc{"salloc", "-Q", "-N", "2", "-n", "2"};

Words srun_for(const Mpi& mpi) {
  return srun + Words{mpi.identity.speaks_pmix ? "--mpi=pmix" : "--mpi=pmi2"};
}

// The same source as hello(), from the compiler of the other family.
std::string prebuilt_for_other_than(const Mpi& mpi) {
  const std::string vendor = mpi.identity.speaks_pmix ? "mpich" : "openmpi";
  return fs::exists("hello." + vendor) ? fs::absolute("hello." + vendor).string()
                                       : compile("hello.c", "hello." + vendor, {"-lm"}, "mpicc." + vendor);
}

Words on_nodes(const std::string& program) {
  return {"sh", "-c", R"sh(echo "rank on $(hostname)"; exec "$0" meet)sh", program};
}

void check_job(const std::string& output, const Mpi& mpi) {
  for (const char* part : {"rank on first", "rank on second"}) CHECK_HAS(output, part);
  CHECK_MESSAGE(occurrences(output, " of 2 on " + version_of(mpi)) == 2, output);
}

void check_wrapped_job(const std::string& output, const Mpi& mpi) {
  check_job(output, mpi);
  CHECK_MESSAGE(occurrences(output, "tool: 0 sends, 1 sizes") == 2, output);
}

Variables wrapped_on(const Mpi& mpi) {
  static const std::string tool = compile_library("tool.c", "libtool.so");
  return {{"MPI_DLL_NAME", mpi.name}, {"MPI_WRAP_DLL_NAME", tool}};
}

// `submit` is what runs sbatch. Its --wait would look only every few seconds.
std::string batch_job(const Words& submit, const std::string& lines, const Variables& variables) {
  write_file("job.sh",
             "#!/bin/sh\n#SBATCH -N 2 -n 2 -o job.out\n" + lines + "\necho status $? | tee ended\n");
  fs::remove("ended");
  succeed(submit + Words{"sbatch", "job.sh"}, variables);
  succeed({"sh", "-c", "until [ -s ended ]; do sleep 0.1; done"}, {}, 60);
  CHECK_MESSAGE(read_file("ended") == "status 0\n", read_file("job.out"));
  return read_file("job.out");
}

}  // namespace

TEST_SUITE("slurm") {
  TEST_CASE("with nothing set, srun gets an MPI that speaks its interface") {
    for (const Mpi& mpi : {mpich(), openmpi()})
      check_job(succeed(srun_for(mpi) + on_nodes(hello()), {{"MPI_DLL_PATH", ""}}), mpi);
  }

  TEST_CASE("srun starts our binaries and prebuilt ones, with a wrapper") {
    for (const Mpi& mpi : {mpich(), openmpi()}) {
      check_wrapped_job(succeed(srun_for(mpi) + on_nodes(hello()), wrapped_on(mpi)), mpi);
      const Words switched = Words{mpimux_command(), "run", "--"} + on_nodes(prebuilt_for_other_than(mpi));
      check_wrapped_job(succeed(srun_for(mpi) + switched, wrapped_on(mpi)), mpi);
    }
  }

  TEST_CASE("srun with the wrong interface is refused") {
    refuse(srun + Words{"--mpi=none", hello()}, {{"MPI_DLL_NAME", "mpich"}},
           {"srun started 2 ranks", "--mpi"});
    refuse(srun + Words{"--mpi=pmix", hello()}, {{"MPI_DLL_NAME", "mpich"}},
           {"srun started 2 ranks", "--mpi"});
  }

  TEST_CASE("our mpiexec and the vendors' work in an allocation") {
    for (const Mpi& mpi : {mpich(), openmpi()}) {
      const Words ours = salloc + Words{built("bin/mpiexec"), "-n", "2"};
      for (const std::string& program : {hello(), prebuilt_for_other_than(mpi)})
        check_wrapped_job(succeed(ours + on_nodes(program), wrapped_on(mpi)), mpi);
      const Words theirs = salloc + Words{mpi.launcher(), "-n", "2"};
      check_job(succeed(theirs + on_nodes(hello())), mpi);
      const Words switched = Words{mpimux_command(), "run", "--"} + theirs;
      check_wrapped_job(succeed(switched + on_nodes(prebuilt_for_other_than(mpi)), wrapped_on(mpi)), mpi);
    }
  }

  TEST_CASE("matrix works in an allocation") {
    CHECK_HAS(
        succeed(salloc + Words{mpimux_command(), "matrix", "-b", "mpich,openmpi", "--", hello(), "meet"}),
        "2 of 2 runs passed");
  }

  TEST_CASE("a batch script runs a program alone and as a step, also if a step has submitted it") {
    const std::string lines = fmt::format(
        R"sh(eval "$('{}' env)" && '{}' && srun --mpi=pmi2 sh -c 'echo "rank on $(hostname)"; exec "$0" meet' '{}')sh",
        mpimux_command(), hello(), prebuilt_for_other_than(mpich()));
    const Words from_step = srun + Words{"sh", "-c", R"([ "$SLURM_PROCID" = 0 ] || exec "$@")", "-"};
    for (const Words& submit : {Words{}, from_step}) {
      const std::string output = batch_job(submit, lines, {{"MPI_DLL_NAME", "mpich"}});
      CHECK_HAS(output, "hello 0 of 1 ");
      check_job(output, mpich());
    }
  }

  TEST_CASE("in the shell of srun --pty a program runs alone, and a step is still checked") {
    const std::string shell = fmt::format(
        "salloc -Q -N 2 -n 2 srun --pty sh -c '{0}; srun --overlap --mpi=none {0}; echo status $?'", hello());
    const std::string output = succeed({"script", "-qec", shell, "/dev/null"}, {{"MPI_DLL_NAME", "mpich"}});
    CHECK_MESSAGE(occurrences(output, "hello 0 of 1 ") == 1, output);
    CHECK_HAS(output, "srun started 2 ranks");
    CHECK_FALSE(has(output, "status 0"));
  }
}
