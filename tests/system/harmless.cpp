// The built-in wrappers take nothing from a job, and keep its record where that is hard.
#include <unistd.h>

#include "recorded.hpp"

namespace {

const std::string& demanding() {
  static const std::string path = compile("demanding.c", "demanding", {"-pthread"});
  return path;
}

std::uintmax_t bytes_under(const std::string& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

void check_totals_of_flood(const json& report) {
  for (const int rank : {0, 1}) {
    CHECK(calls_and_bytes(report, rank, "MPI_Send") == "50000 1200000");
    CHECK(calls_and_bytes(report, rank, "MPI_Wait") == "50000 0");
    CHECK(report["sent"][rank] ==
          json{{"from", rank}, {"to", rank}, {"messages", 50000}, {"bytes", 1200000}});
  }
}

}  // namespace

TEST_SUITE_BEGIN("harmless");

TEST_CASE("fruitless polls are counted, and take no room") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const auto folder = record(mpi, {"trace"}, {demanding(), "poll"});
    CHECK(bytes_under(folder) < 300'000);
    const json report = numbers(folder);
    for (const char* function : {"MPI_Test", "MPI_Iprobe"})
      CHECK(calls_and_bytes(report, 1, function) == "200000 0");
    CHECK(calls_and_bytes(report, 1, "MPI_Irecv") == "1 4");
    succeed({mpimux_command(), "report", folder, "--perfetto", "polls.json", "--otf2", "polls-" + mpi.name});
    CHECK(json::accept(read_file("polls.json")));
    succeed({"otf2-print", "-Werror", "polls-" + mpi.name + "/traces.otf2"});
  }
}

TEST_CASE("past its limit a trace keeps the totals and the latest events, and says what is missing") {
  for (const std::string limit : {"1M", " 0.5 mib\r", "0"}) {
    INFO(limit);
    const auto folder =
        record(mpich(), {"trace"}, {"env", "MPIMUX_TRACE_LIMIT=" + limit, demanding(), "flood"});
    CHECK(bytes_under(folder) < 2'200'000);
    const json report = numbers(folder);
    check_totals_of_flood(report);
    CHECK_HAS(report["damage"].dump(), "it has reached its limit for a rank");
  }
  const json hung = numbers(
      record(openmpi(), {"trace"}, {"env", "MPIMUX_TRACE_LIMIT=1M", demanding(), "flood hang"}, false));
  check_totals_of_flood(hung);
  CHECK(hung["deadlock"] == json{0, 1});
  CHECK(hung["unfinished"][0]["transfers"].size() == 7);
  refuse(on(mpich(), {traffic()}, {"trace"}), {{"MPIMUX_TRACE_LIMIT", "plenty"}}, {"plenty", "is no size"});
}

TEST_CASE("an unwritable folder gives one message") {
  for (const char* kind : {"profile", "trace"}) {
    const auto outcome = run(on(mpich(), {traffic(), "known"}, {kind}), {{"MPIMUX_OUTPUT", "/proc/none"}});
    CHECK(outcome.passed());
    CHECK(occurrences(outcome.errors, "cannot write") == 1);
  }
}

TEST_CASE("a trace leaves room on a small disk, and an export that fills it is an error") {
  if (geteuid() != 0) SKIP("mounting a small disk takes root");
  fs::create_directory("small");
  const auto on_small_disk = [](const std::string& script, const Words& arguments) {
    return run(
        Words{"unshare", "--mount", "sh", "-c", "mount -t tmpfs -o size=4m none small && " + script, "-"} +
            arguments,
        {{"MPIMUX_OUTPUT", "small"}});
  };
  const auto traced =
      on_small_disk(R"("$@" && head -c 1500000 /dev/zero >small/result && "$1" report --json small)",
                    on(mpich(), {demanding(), "flood"}, {"trace"}));
  INFO(traced.errors);
  REQUIRE(traced.passed());
  CHECK(occurrences(traced.errors, "cannot write all of the trace") == 1);
  check_totals_of_flood(json::parse(traced.output));
  CHECK_HAS(traced.output, "the rest of the disk is left to the program");

  const auto folder = record(mpich(), {"trace"}, {demanding(), "flood"});
  for (const char* option : {"--otf2", "--perfetto", "--html"}) {
    const auto exported =
        on_small_disk(R"(head -c 4000000 /dev/zero >small/filler && "$@"; echo "status $?")",
                      {mpimux_command(), "report", folder, option, "small/export"});
    CHECK_HAS(exported.output, "status 1\n");
    CHECK_HAS(exported.errors, "mpimux: cannot write");
  }
}

TEST_CASE("one rank opens a session before MPI_Init") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    for (const char* kind : {"profile", "trace"}) {
      const auto folder = mpi.name + kind;
      succeed(on(mpi, {demanding(), "session"}, {kind}), {{"MPIMUX_OUTPUT", folder}});
      const json report = numbers(folder);
      CHECK(report["damage"] == json::array());
      CHECK(calls_and_bytes(report, 0, "MPI_Session_init") == "1 0");
      CHECK(calls_and_bytes(report, 1, "MPI_Allreduce") == "1 4");
    }
  }
}

TEST_CASE("threads leave the program its descriptors") {
  const json report = numbers(record(mpich(), {"trace"}, {demanding(), "threads"}));
  CHECK(calls_and_bytes(report, 0, "MPI_Comm_size") == "200 0");
  CHECK(report["damage"] == json::array());
}

TEST_CASE("a forked child stays out of its parent's record") {
  for (const char* kind : {"profile", "trace"}) {
    const json report = numbers(record(mpich(), {kind}, {demanding(), "fork"}));
    CHECK(calls_and_bytes(report, 0, "MPI_Wtime") == "10 0");
    CHECK(report["damage"] == json::array());
  }
}

TEST_CASE("without shared mappings a trace is whole, and survives a kill") {
  const Words preload{"env", "UCX_MEM_EVENTS=no",
                      "LD_PRELOAD=" + compile_library("no_shared_mappings.c", "libno_mappings.so", {}, "cc")};
  const auto outcome =
      run(on(mpich(), preload + Words{demanding(), "flood"}, {"trace"}), {{"MPIMUX_OUTPUT", "unmapped"}});
  CHECK(occurrences(outcome.errors, "refused a mapping") == 2);
  check_totals_of_flood(numbers("unmapped"));
  CHECK(numbers(record(mpich(), {"trace"}, preload + Words{demanding(), "hang"}, false))["deadlock"] ==
        json{0, 1});
}

TEST_CASE("jobs whose processes have the same ids keep their own records") {
  if (!run({"unshare", "--pid", "--fork", "--mount-proc", "true"}).passed()) SKIP("no process namespaces");
  for (int job = 0; job < 2; ++job) {
    succeed(Words{"unshare", "--pid", "--fork", "--mount-proc"} +
                on(mpich(), {demanding(), "session"}, {"trace"}),
            {{"MPIMUX_OUTPUT", "containers"}});
  }
  CHECK(std::distance(fs::directory_iterator("containers"), {}) == 2);
  for (const auto& entry : fs::directory_iterator("containers"))
    CHECK(numbers(entry.path())["damage"] == json::array());
}

TEST_CASE("a preloaded tool and a wrapper both see every call") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const Words preload{"env", "LD_PRELOAD=" + compile_library("tool.c", "libpreloaded.so")};
    const auto outcome =
        run(on(mpi, preload + Words{hello()}, {"trace"}), {{"MPIMUX_OUTPUT", "below " + mpi.name}});
    CHECK(occurrences(outcome.output, "tool: 0 sends, 1 sizes") == 2);
    const json report = numbers("below " + mpi.name);
    CHECK(calls_and_bytes(report, 1, "MPI_Comm_size") == "1 0");
    CHECK(calls_and_bytes(report, 1, "MPI_Finalize") == "1 0");
  }
}

TEST_CASE("MPI_Pcontrol's further arguments reach every wrapper") {
  const std::string program = compile("regions.c", "regions");
  const Words tools{"profile", compile_library("regions.c", "libfirst.so", {"-DTOOL"}), "trace",
                    compile_library("regions.c", "libsecond.so", {"-DTOOL"})};
  for (const Mpi& mpi : {mpich(), openmpi()})
    CHECK(occurrences(succeed(on(mpi, {program}, tools)), "level 2, solve, 0.5, 36\n") == 4);
}

TEST_CASE("a call from a callback counts once") {
  for (const char* kind : {"profile", "trace"}) {
    const json report = numbers(record(mpich(), {kind}, {demanding(), "callback"}));
    CHECK(calls_and_bytes(report, 0, "MPI_Barrier") == "1 0");
    for (const json& rank : report["ranks"]) CHECK(rank["mpi_seconds"] <= rank["wall_seconds"]);
  }
}

TEST_SUITE_END();
