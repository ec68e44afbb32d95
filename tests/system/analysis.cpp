// What `mpimux report` and `mpimux compare` conclude.
#include <algorithm>

#include "recorded.hpp"

namespace {

struct Planted {
  std::string kind, function, scene;
};

// The sleep that plants a wait may last longer on a busy machine, and a poll leaves gaps.
bool is_a_quarter_second(const json& seconds) { return seconds > 0.1 && seconds < 0.75; }

// "FILE:LINE" for the first line of a test's program that holds the text.
std::string line_of(const std::string& file, const std::string& text) {
  const std::string code = read_file(source("tests/programs/" + file));
  return fmt::format("{}:{}", file, 1 + occurrences(code.substr(0, code.find(text)), "\n"));
}

}  // namespace

TEST_SUITE_BEGIN("analysis");

TEST_CASE("planted waits are found, each with its place and its cause") {
  const std::vector<Planted> all{{"late_sender", "MPI_Recv", "blocking_receive"},
                                 {"late_receiver", "MPI_Ssend", "synchronous_send"},
                                 {"late_sender", "MPI_Waitall", "nonblocking_receive"},
                                 {"late_receiver", "MPI_Wait", "persistent_send"},
                                 {"late_sender", "MPI_Mprobe", "probing_receive"},
                                 {"late_sender", "MPI_Test", "polling_receive"},
                                 {"collective", "MPI_Allreduce", "blocking_collective"},
                                 {"collective", "MPI_Wait", "nonblocking_collective"},
                                 {"collective", "MPI_Barrier", "eager_send"}};
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    const auto folder = record(mpi, {"trace"}, {planted_waits()});
    const json waits = numbers(folder)["waits"];
    INFO(waits.dump());
    for (const Planted& planted : all) {
      INFO(planted.scene);
      const auto wait = std::find_if(waits.begin(), waits.end(), [&](const json& each) {
        return each["site"].get<std::string>().starts_with(planted.scene + " (waits.c:");
      });
      REQUIRE(wait != waits.end());
      CHECK(wait->at("kind") == planted.kind);
      CHECK(wait->at("function") == planted.function);
      CHECK(is_a_quarter_second(wait->at("seconds")));
      CHECK(wait->at("ranks") == json{0});
      CHECK(wait->at("caused_by") == json{1});
      CHECK_HAS(wait->at("activity"), "computing between MPI_Barrier in make_rank_one_late (" +
                                          line_of("waits.c", "MPI_Barrier") + ")");
    }
    const auto text = succeed({mpimux_command(), "report", folder});
    CHECK(text.find("The work is unbalanced: rank 1 computes") < text.find("rank 0 waited for rank 1"));
    CHECK(text.find("rank 0 waited for rank 1") < text.find("\nwall time"));
  }
}

TEST_CASE("efficiency follows from the ranks' times") {
  for (const char* kind : {"profile", "trace"}) {
    const json report = numbers(record(mpich(), {kind}, {planted_waits(), "100"}));
    const auto outside = [&](int rank) {
      return report["ranks"][rank]["wall_seconds"].get<double>() -
             report["ranks"][rank]["mpi_seconds"].get<double>();
    };
    const double mean = (outside(0) + outside(1)) / 2;
    const double most = std::max(outside(0), outside(1));
    const double wall = report["wall_seconds"];
    CHECK(report["efficiency"]["load_balance"].get<double>() == doctest::Approx(mean / most));
    CHECK(report["efficiency"]["communication"].get<double>() == doctest::Approx(most / wall));
    CHECK(report["efficiency"]["parallel"].get<double>() == doctest::Approx(mean / wall));
  }
}

TEST_CASE("a call from mpi4py is placed in the script") {
  if (!run({"/usr/bin/python3", "-c", "import mpi4py"}).passed()) SKIP("Debian's mpi4py is not installed");
  for (const char* kind : {"profile", "trace"}) {
    const json report =
        numbers(record(mpich(), {kind}, {"/usr/bin/python3", source("tests/programs/script_lines.py")}));
    CHECK_HAS(report["sites"].dump(), line_of("script_lines.py", "allreduce"));
    CHECK_HAS(report["sites"].dump(), line_of("script_lines.py", "Barrier"));
  }
}

TEST_CASE("compare sets two runs side by side") {
  const auto quick = record(mpich(), {"profile"}, {planted_waits(), "1"});
  const auto slow = record(openmpi(), {"trace"}, {planted_waits(), "400"});
  const Words compare{mpimux_command(), "compare"};
  const json both = json::parse(succeed(compare + Words{quick, slow, "--json", "--html", "both.html"}));
  CHECK(both["runs"][0]["wall_seconds"] == numbers(quick)["wall_seconds"]);
  CHECK(both["runs"][1]["wall_seconds"] == numbers(slow)["wall_seconds"]);
  CHECK(both["functions"][0]["name"] == "MPI_Barrier");
  CHECK(both["functions"][0]["calls"] == json{2, 2});
  CHECK_HAS(both["sites"][0]["called_from"], "main (waits.c:");
  CHECK_HAS(read_file("both.html"), "A is faster");

  const auto failed = run(compare + Words{quick, slow, "--fail-above", "10"});
  CHECK_HAS(failed.output, "A is faster");
  CHECK_HAS(failed.errors, "--fail-above allows 10%");
  CHECK(failed.status == 1);
  succeed(compare + Words{slow, quick, "--fail-above", "10"});
  succeed(compare + Words{slow, slow, "--fail-above", "0"});
  refuse(compare + Words{quick, "absent"}, {}, {"absent"});
  refuse(compare + Words{quick, slow, "--fail-above", "much"}, {}, {"much"});
}

TEST_CASE("matrix ends with a comparison of the MPIs") {
  const auto text = succeed({mpimux_command(), "matrix", "-b", mpich().name + "," + openmpi().name, "-n", "2",
                             "-w", "profile", "--", planted_waits(), "1"});
  for (const char* part : {" is faster: ", "wall time", "MPI_Barrier in main (waits.c:"})
    CHECK_HAS(text, part);
}

// Beside each recording lies what release 0.1.0 reported of it.
TEST_CASE("recordings in format version 1 open whole") {
  succeed({"tar", "-xf", source("tests/samples/version-1.tar.gz")});
  for (const std::string name : {"profile", "trace", "deadlock"}) {
    const json now = numbers("version-1/" + name);
    json then = json::parse(read_file("version-1/" + name + ".json"));
    then.erase("folder");
    CHECK(then["format"] == 1);
    for (const auto& member : then.items()) CHECK_MESSAGE(now[member.key()] == member.value(), member.key());
  }
  succeed({mpimux_command(), "report", "version-1/trace", "--html", "1.html", "--perfetto", "1.json",
           "--otf2", "1"});
}

TEST_SUITE_END();
