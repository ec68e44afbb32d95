// SimGrid as a back end.
#include <fmt/ranges.h>

#include "recorded.hpp"

namespace {

Words simulate(int ranks, const Words& command, const Words& options = {}) {
  return Words{mpimux_command(), "run", "-b", "simgrid", "-n", std::to_string(ranks)} + options +
         Words{"--"} + command;
}

const std::string& program() {
  static const std::string path = compile("simulated.c", "simulated", {"-pthread"});
  return path;
}

// The MPI tests that it cannot pass, by the start of their names.
const Words beyond_simgrid{
    // It has only stubs for their calls.
    "window and file handlers", "a distributed array's", "type classes", "modes? views",
    "MPI_DISPLACEMENT_CURRENT", "large datatypes have", "long blocks pass", "MPI_Comm_idup_with_info",
    "in a periodic dimension", "two edges of a rank", "repeated edges", "the root of a reduction over",
    "MPI_PROC_NULL gives", "MPI_ROOT and", "MPI_UNWEIGHTED",
    // The simulator refuses what they do.
    "a status keeps cancellation and counts above", "partitioned messages", "thousands of persistent",
    "persistent collectives restart", "two million requests", "device buffers",
    // They expect one host, a real MPI's texts and checks of arguments, or its use of memory.
    "splitting by hardware", "MPI_UNDEFINED as a colour", "predefined attributes hold",
    "each predefined datatype", "bad arguments get", "a null pointer gives", "each class is its own",
    "a code keeps its class", "memory stays flat"};

}  // namespace

#define REQUIRE_SIMGRID() \
  if (!mpimux::loader::find_simulator()) SKIP("SimGrid is not installed")

TEST_SUITE_BEGIN("simulation");

TEST_CASE("the MPI tests pass through each front, but for those listed") {
  REQUIRE_SIMGRID();
  const std::string excluded = fmt::format("--test-case-exclude={}*", fmt::join(beyond_simgrid, "*,"));
  for (const std::string front : {"", ".mpich", ".openmpi"})
    CHECK_HAS(succeed(simulate(2, {built("tests/mpi/semantics" + front), excluded})), "Status: SUCCESS");
}

TEST_CASE("derived datatypes and reductions give what MPICH gives") {
  REQUIRE_SIMGRID();
  for (const auto& [scene, least_lines] : {std::pair{"datatypes", 30}, {"reductions", 30}, {"gaps", 20}}) {
    const auto real =
        succeed({mpimux_command(), "run", "-b", mpich().name, "-n", "3", "--", program(), scene});
    CHECK(occurrences(real, "\n") > least_lines);
    CHECK(succeed(simulate(3, {program(), scene})) == real);
  }
}

TEST_CASE("each rank has its own variables, options, folder, exit handlers and status") {
  REQUIRE_SIMGRID();
  for (const std::string& each : {program(), compile("simulated.c", "thread_local", {"-DTHREAD_LOCAL", "-s"}),
                                  compile("simulated.c", "on_mpich", native_flags(mpich()), "cc"),
                                  compile("simulated.c", "on_openmpi", native_flags(openmpi()), "cc")}) {
    const auto outcome = run(simulate(3, {each, "state", "-ab", "-c", "value"}));
    INFO(each, outcome.errors);
    CHECK(outcome.status == 5);
    for (const char* rank : {"0", "1", "2"})
      CHECK(occurrences(outcome.output, fmt::format("goodbye from {}\n", rank)) == 1);
  }
}

TEST_CASE("--private gives each rank a further library") {
  REQUIRE_SIMGRID();
  const std::string counting = compile(
      "counter.c", "counting", {"-DPROGRAM", compile_library("counter.c", "libcounter.so", {}, "cc")});
  CHECK(succeed(simulate(3, {counting}, {"--private", "counter"})) == "count 1\ncount 1\ncount 1\n");
  refuse(simulate(3, {counting}, {"--private", "absent"}), {}, {"absent", "no such library"});
}

TEST_CASE("each rank has its own copy of a plugin that is opened by a bare name") {
  REQUIRE_SIMGRID();
  fs::create_directories("plugins");
  compile_library("plugin.c", "plugins/libplugin.so", {"-DPLUGIN"});
  const std::string expected = "the plugin sees 2\nthe plugin sees 2\n";
  CHECK(succeed(simulate(2, {compile("plugin.c", "with_run_path", {"-Wl,-rpath,$ORIGIN/plugins"}),
                             "libplugin.so"})) == expected);
  CHECK(succeed(simulate(2, {compile("plugin.c", "plain_host"), "libplugin.so"}),
                {{"LD_LIBRARY_PATH", "plugins"}}) == expected);
}

TEST_CASE("cancelling a receive loses no message") {
  REQUIRE_SIMGRID();
  succeed(simulate(2, {program(), "cancel"}, {"--bandwidth", "1Mbps"}));
}

TEST_CASE("the Fortran tests pass, but for four parts") {
  REQUIRE_SIMGRID();
  const std::string tests =
      compile_fortran_tests("all of fortran", built("bin/mpifort"), built("bin/mpicc"), {});
  const std::string output = succeed(simulate(2, {tests, "simulated"}));
  CHECK_HAS(output, " checks passed");
  CHECK(occurrences(output, "left out: ") == 4);
}

TEST_CASE("Fortran runs, from mpimux's compiler and from both vendors'") {
  REQUIRE_SIMGRID();
  for (const std::string& compiler : Words{built("bin/mpifort"), "mpifort.mpich", "mpifort.openmpi"}) {
    const auto output = succeed(simulate(3, {compile("simulated.f90", "fortran", {}, compiler)}));
    for (const char* rank : {"0", "1", "2"}) CHECK_HAS(output, fmt::format("rank {} has 3 3 3\n", rank));
  }
}

TEST_CASE("clocks and sleeps are simulated") {
  REQUIRE_SIMGRID();
  const auto outcome = run(simulate(2, {program(), "sleep"}, {"--no-compute"}));
  CHECK(outcome.output == "3600 3600\n3600 3600\n");
  CHECK_HAS(outcome.errors, "simulated time: 3600.0");
}

TEST_CASE("without computing, the time equals that of smpicc's build") {
  REQUIRE_SIMGRID();
  const std::string platform = source("examples/cluster.xml");
  const auto theirs =
      succeed({"smpirun", "-np", "8", "-platform", platform, "--cfg=smpi/simulate-computation:no",
               compile("simulated.c", "by_smpicc", {"-w"}, "smpicc"), "exchange"});
  CHECK(std::stod(theirs) > 0);
  CHECK(succeed(simulate(8, {program(), "exchange"}, {"--platform", platform, "--no-compute"})) == theirs);
}

TEST_CASE("a slower network shows in a comparison") {
  REQUIRE_SIMGRID();
  for (const auto& [name, latency] : Variables{{"near", "1us"}, {"far", " 1 MS\r"}}) {
    succeed(simulate(4, {program(), "exchange"},
                     {"-w", "trace", "--no-compute", "--latency", latency, "--bandwidth", "10 Gbit/s"}),
            {{"MPIMUX_OUTPUT", name}});
  }
  CHECK(numbers("near")["wall_seconds"] < 0.006);
  // Six rounds of at least two messages in a row.
  CHECK(numbers("far")["wall_seconds"] > 0.012);
  CHECK_HAS(succeed({mpimux_command(), "compare", "near", "far"}), "A is faster");
}

TEST_CASE("emulated collectives and both wrappers work on 1,024 ranks") {
  REQUIRE_SIMGRID();
  for (const char* kind : {"profile", "trace"}) {
    succeed(simulate(1024, {program(), "newer"}, {"-w", kind, "--no-compute"}), {{"MPIMUX_OUTPUT", kind}});
    const json report = numbers(kind);
    CHECK(report["size"] == 1024);
    CHECK(report["damage"] == json::array());
    CHECK(calls_and_bytes(report, 1023, "MPI_Reduce_init") == "1 16");
    fs::remove_all(kind);
  }
}

TEST_CASE("a job that cannot go on ends at once, and says why") {
  REQUIRE_SIMGRID();
  refuse(simulate(3, {program(), "deadlock"}), {},
         {"deadlock", "rank 2 was in MPI_Recv with rank 0 and tag 9, called from wait_for_ever"});
  CHECK(run(simulate(3, {program(), "abort"})).status == 3);
  CHECK(run(simulate(3, {program(), "exit"})).status == 4);
  refuse(simulate(2, {program(), "huge"}), {}, {"2 GiB or more"});
  refuse(simulate(2, {program(), "thread"}), {}, {"MPI_Barrier was called from a further thread"});
}

TEST_CASE("what cannot be simulated is refused") {
  REQUIRE_SIMGRID();
  refuse(simulate(2, {compile("hello.c", "fixed", {"-no-pie", "-fno-pie", "-lm"})}), {},
         {"position-independent", "-fPIE"});
  refuse(simulate(2, {write_file("script", "#!/bin/sh\n", true)}), {}, {"cannot simulate"});
  refuse(simulate(2, {hello()}, {"--platform", "absent.xml"}), {}, {"absent.xml"});
  refuse(simulate(2, {hello()}, {"--platform", write_file("bad.xml", "<platform")}), {},
         {"mpimux: SimGrid cannot use its platform"});
  refuse(simulate(2, {hello()}, {"--latency", "5"}), {}, {"--latency takes"});
  refuse(simulate(2, {hello()}, {"--bandwidth", "fast"}), {}, {"--bandwidth takes"});
  refuse(simulate(1000000, {hello()}), {}, {"a simulation takes 1 to"});
  refuse({mpimux_command(), "run", "-b", mpich().name, "--latency", "1us", "--", hello()}, {},
         {"Add -b simgrid"});
  refuse({hello()}, {{"MPI_DLL_NAME", "simgrid"}}, {"mpimux run -b simgrid"});
}

TEST_CASE("the commands know it, and take it only by name") {
  REQUIRE_SIMGRID();
  CHECK_HAS(succeed({mpimux_command(), "list", "--json"}), R"("version": "3.32")");
  CHECK_FALSE(has(succeed({mpimux_command(), "list", "--names"}), "simgrid"));
  CHECK_HAS(succeed({mpimux_command(), "doctor", "-b", "SimGrid", hello()}), "no problems found");
  CHECK_HAS(succeed({mpimux_command(), "matrix", "-b", "simgrid", "-n", "2,5", "--", program()}),
            "2 of 2 runs passed");
  CHECK(occurrences(succeed({built("bin/mpiexec"), "-n", "3", "--latency", "2us", "--no-compute", hello()},
                            {{"MPI_DLL_NAME", "simgrid"}}),
                    "SMPI") == 3);
}

TEST_SUITE_END();
