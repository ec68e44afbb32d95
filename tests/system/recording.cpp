// The built-in wrappers and `mpimux report`.
#include <cmath>
#include <fstream>
#include <random>

#include "recorded.hpp"

TEST_SUITE_BEGIN("recording");

TEST_CASE("counts and bytes equal the known values") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    for (const std::string kind : {"profile", "trace"}) {
      INFO(kind, " on ", mpi.name);
      const json report = numbers(record(mpi, {kind}, {traffic(), "known"}));
      const Variables both{{"MPI_Initialized", "1 0"},
                           {"MPI_Isend", "3 240"},
                           {"MPI_Irecv", kind == "trace" ? "3 240" : "3 2400"},
                           {"MPI_Send_init", "1 48"},
                           {"MPI_Recv_init", "1 48"},
                           {"MPI_Startall", "3 0"},
                           {"MPI_Allreduce", "1 16"},
                           {"MPI_Alltoall", "1 24"},
                           {"MPI_Put", "1 16"},
                           {"MPI_Finalize", "1 0"},
                           {"MPI_Comm_dup", "none"},
                           {"MPI_Comm_size", "none"}};
      const std::array<Variables, 2> own{
          Variables{{"MPI_Send", "6 600"}, {"MPI_Mrecv", "1 9"}, {"MPI_Gatherv", "1 4"}},
          Variables{{"MPI_Send", "1 0"}, {"MPI_Recv", "5 600"}, {"MPI_Gatherv", "1 8"}}};
      for (const int rank : {0, 1}) {
        for (const auto& expected : {both, own[rank]}) {
          for (const auto& entry : expected)
            CHECK_MESSAGE(calls_and_bytes(report, rank, entry.first) == entry.second, entry.first);
        }
        CHECK(report["ranks"][rank]["mpi_seconds"] > 0);
        CHECK(report["ranks"][rank]["mpi_seconds"] <= report["ranks"][rank]["wall_seconds"]);
      }
      CHECK(
          report["sent"] ==
          json::parse(
              R"([{"from":0,"to":1,"messages":12,"bytes":904}, {"from":1,"to":0,"messages":8,"bytes":313}])"));
      CHECK(report["message_sizes"].back() ==
            json::parse(R"({"least_bytes":64,"most_bytes":127,"messages":11})"));
      CHECK_HAS(report["sites"].dump(), "exchange_backwards (traffic+0x");
      CHECK(report["damage"].empty());
      CHECK(report["unfinished"].empty());
    }
  }
}

TEST_CASE("calls before MPI_Init and after MPI_Finalize are listed, but are no part of the time in MPI") {
  for (const auto& scene : Variables{{"before", "MPI_T_init_thread"}, {"after", "MPI_Finalized"}}) {
    for (const std::string kind : {"profile", "trace"}) {
      INFO(kind, " ", scene.first);
      const json report = numbers(record(openmpi(), {kind}, {traffic(), scene.first}));
      for (const json& rank : report["ranks"]) {
        const auto seconds_in = [&](const std::string& function) {
          return rank["functions"].at(function)["seconds"].get<double>();
        };
        CHECK(seconds_in(scene.second) > 0);
        CHECK(std::abs(rank["mpi_seconds"].get<double>() - seconds_in("MPI_Comm_rank")) < 1e-8);
      }
    }
  }
}

TEST_CASE("with threads too") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    for (const std::string kind : {"profile", "MPE"}) {
      const json report = numbers(record(mpi, {kind}, {traffic(), "threads"}));
      for (const char* function : {"MPI_Isend", "MPI_Irecv"})
        CHECK(calls_and_bytes(report, 1, function) == "2000 8000");
      CHECK(report["sent"][1] == json::parse(R"({"from":1,"to":1,"messages":2000,"bytes":8000})"));
    }
  }
}

TEST_CASE("they change no result, on every MPI") {
  for (const Mpi& mpi : mpis()) {
    const auto outcome = run(on(mpi, {built("tests/mpi/semantics"), "--test-case-exclude=memory stays flat*"},
                                {"profile", "trace"}),
                             {{"MPIMUX_OUTPUT", "all"}});
    INFO(mpi.name, outcome.output, outcome.errors);
    CHECK(outcome.passed());
    CHECK_HAS(outcome.errors, "profile of 2 ranks\n  wall time");
  }
}

TEST_CASE("other wrappers see none of their calls") {
  const Words tools{"profile", compile_library("tool.c", "libtool.so"),
                    compile_library("tool.c", "libvendor.so", native_flags(mpich()), "cc")};
  CHECK(occurrences(succeed(on(mpich(), {hello()}, tools)), "tool: 0 sends, 1 sizes") == 4);
}

TEST_CASE("Debian's EZTrace works below the adapter") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const std::string library = fs::path(mpi.library).parent_path() / ("libeztrace-" + mpi.name + ".so");
    if (!fs::exists(library)) SKIP("these MPIs are not the ones that EZTrace was built for");
    succeed(on(mpi, {"env", "EZTRACE_TRACE=" + mpi.name, "EZTRACE_TRACE_DIR=" + mpi.name, traffic(), "known"},
               {library}));
    CHECK(occurrences(succeed({"sh", "-c", "otf2-print \"$0\"/*/*.otf2", mpi.name}), "Tag: 7, Length: 120") >=
          5);
  }
}

TEST_CASE("a killed deadlock is explained") {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const auto text =
        succeed({mpimux_command(), "report", record(mpi, {"trace"}, {traffic(), "long deadlock"}, false)});
    for (const char* part : {"rank 0 was in MPI_Recv, called from wait_for_ever",
                             "receive from rank 1, tag 5, on MPI_COMM_WORLD", "rank 1 was in MPI_Wait",
                             "receive from rank 0, tag 6", "deadlock: 0 -> 1 -> 0", " 200000 "}) {
      CHECK_HAS(text, part);
    }
  }
}

TEST_CASE("a trace survives MPI_Abort and a crash") {
  CHECK_HAS(succeed({mpimux_command(), "report", record(mpich(), {"trace"}, {traffic(), "abort"}, false)}),
            "rank 0 was in MPI_Abort");
  CHECK_HAS(succeed({mpimux_command(), "report", record(openmpi(), {"trace"}, {traffic(), "crash"}, false)}),
            "rank 0 was outside MPI, after MPI_Barrier");
}

TEST_CASE("a rank that ran on after MPI_Abort is still reported where it aborted") {
  const std::string program = compile("unheard_abort.c", "unheard_abort");
  for (const auto& [origin, function] : Variables{{"main", "MPI_Abort"}, {"handler", "MPI_Recv"}}) {
    const auto text =
        succeed({mpimux_command(), "report", record(mpich(), {"trace"}, {program, origin}, false)});
    CHECK_HAS(text, "rank 0 was in " + function);
    CHECK(occurrences(text, "rank 0 was") == 1);
    CHECK_FALSE(has(text, "deadlock"));
  }
}

TEST_CASE("a new run never replaces an old one, and report takes the newest") {
  for (const char* kind : {"trace", "trace", "profile"})
    succeed(on(mpich(), {traffic()}, {kind}), {{"MPIMUX_OUTPUT", "several"}});
  const auto outcome = run({mpimux_command(), "report", "several"});
  CHECK_HAS(outcome.errors, "holds 3 runs; this is the newest");
  CHECK(outcome.output.starts_with("profile of "));
  refuse({mpimux_command(), "report", "several", "--otf2", "x"}, {}, {"is a profile"});
  refuse({mpimux_command(), "report", "/usr/lib"}, {}, {"holds no profile or trace"});
}

TEST_CASE("the exports, all at once, with clocks that differ by an hour") {
  Words command{traffic(), "known"};
  if (run({"unshare", "--time", "true"}).passed()) {
    command = Words{"sh", "-c",
                    R"(exec unshare --time --fork --monotonic $((OMPI_COMM_WORLD_RANK * 3600)) "$@")", "-"} +
              command;
  } else {
    MESSAGE("SKIPPED: no time namespaces, so the clocks are equal");
  }
  const auto folder = record(openmpi(), {"trace"}, command);
  succeed({mpimux_command(), "report", folder, "--json", "--perfetto", "out.json", "--otf2", "otf2", "--html",
           "out.html"});
  refuse({mpimux_command(), "report", folder, "--otf2", "otf2"}, {}, {"already holds"});

  std::map<std::uint64_t, std::vector<json>> arrows;
  const json trace = json::parse(std::ifstream("out.json"));
  for (const json& event : trace["traceEvents"]) {
    if (event.contains("ts")) CHECK(event["ts"] < 600e6);
    if (event.contains("id")) arrows[event["id"]].push_back(event);
  }
  CHECK(arrows.size() == 18);
  for (const auto& arrow : arrows) {
    REQUIRE(arrow.second.size() == 2);
    CHECK(arrow.second[0]["ph"] != arrow.second[1]["ph"]);
    CHECK(arrow.second[0]["pid"] != arrow.second[1]["pid"]);
    // Perfetto takes threads with one id for one thread, and 0 for the idle task.
    CHECK(arrow.second[0]["tid"] != arrow.second[1]["tid"]);
    CHECK(arrow.second[0]["tid"] != 0);
  }
  CHECK_HAS(trace.dump(), R"("comm":"</script><b id=x>\"\t\\)");

  const auto printed = run({"otf2-print", "-A", "-Werror", "otf2/traces.otf2"});
  CHECK(printed.passed());
  CHECK(printed.errors == "");
  CHECK_FALSE(has(printed.output, "INVALID"));
  CHECK(occurrences(printed.output, "Tag: 7, Length: 120") == 10);
  CHECK(occurrences(printed.output, "Tag: 42, Length: 80") == 4);
}

TEST_CASE("a damaged trace gives what is readable") {
  const auto folder = record(mpich(), {"trace"}, {traffic(), "long"});
  const auto events = file_in(folder, "rank-1.0.events");
  const std::string whole = read_file(events);
  write_file(events, whole.substr(0, whole.size() / 2));
  const json report = numbers(folder);
  CHECK_HAS(report["damage"].dump(), "rank-1.0.events is cut short");
  CHECK(calls_and_bytes(report, 0, "MPI_Wtime") == "100000 0");
  CHECK(report["ranks"][1]["functions"]["MPI_Wtime"]["calls"] > 40000);

  const auto text = file_in(folder, "rank-1.trace");
  const std::string lines = read_file(text);
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    for (const auto& [path, original] : {std::pair{events, whole}, std::pair{text, lines}}) {
      std::string bytes = original;
      for (std::size_t i = 0; i <= bytes.size() / 1000; ++i)
        bytes[random() % bytes.size()] = static_cast<char>(random());
      write_file(path, bytes);
    }
    succeed({mpimux_command(), "report", folder, "--html", "damaged.html"});
  }
  write_file(text, "mpimux\ttrace\t3\n");
  refuse({mpimux_command(), "report", folder}, {}, {"format version 3", "newer mpimux"});
  fs::remove(text);
  CHECK_HAS(numbers(folder)["damage"].dump(), "1 of the 2 ranks");
}

TEST_SUITE_END();
