// Stacking profiling tools.
#include "support.hpp"

namespace {

const std::string& calls() {
  static const std::string path = compile("calls.c", "calls");
  return path;
}

std::string tool(const std::string& name, const Words& flags = {}, const std::string& compiler = {}) {
  return compile_library("tool.c", "tools/lib" + name + ".so", Words{"-DNAME=\"" + name + '"'} + flags,
                         compiler);
}

void check_counts(const std::string& output, const Words& names) {
  INFO(output);
  std::string order;
  for (const auto& name : names) {
    CHECK(occurrences(output, name + ": 3 sends, 1 sizes, 1 controls") == 2);
    order += name + " is first. ";
  }
  CHECK(occurrences(output, order) == 2);
}

}  // namespace

TEST_SUITE_BEGIN("wrappers");

TEST_CASE("each tool of a stack sees each of the program's calls once, in order, however it finds the next") {
  const Words tools{tool("early", {"-DEARLY_LOOKUP"}), tool("late", {"-DLATE_LOOKUP", "-Wl,-z,now"}),
                    tool("plain")};
  for (const Mpi& mpi : mpis()) check_counts(succeed(on(mpi, {calls()}, tools)), {"early", "late", "plain"});
}

TEST_CASE("a wrapper is found by name in MPI_DLL_PATH, and counts once if it is named twice") {
  tool("named");
  const Variables variables{{"MPI_DLL_PATH", "tools"}, {"MPI_WRAP_DLL_NAME", "named: libnamed.so :"}};
  check_counts(succeed({mpich().launcher(), "-n", "2", calls()}, variables), {"named"});
}

TEST_CASE("a tool built for a vendor works on that vendor, and is refused on the other") {
  const std::string portable = tool("portable");
  for (const auto& [own, other] : {std::pair{mpich(), openmpi()}, std::pair{openmpi(), mpich()}}) {
    const auto first = tool("first", Words{"-DEARLY_LOOKUP"} + native_flags(own), "cc");
    const auto second = tool("second", Words{"-DLATE_LOOKUP"} + native_flags(own), "cc");
    const auto output = succeed(on(own, {calls()}, {first, portable, second}));
    // Below the adapter, the program's PMPI_Send looks like any other.
    CHECK(occurrences(output, "portable: 3 sends, 1 sizes, 1 controls") == 2);
    CHECK(occurrences(output, "first: 4 sends, 1 sizes, 1 controls") == 2);
    CHECK(occurrences(output, "second: 4 sends, 1 sizes, 1 controls") == 2);
    CHECK_HAS(output, "portable is first. first is first. second is first.");
    refuse({calls()}, {{"MPI_DLL_NAME", other.library}, {"MPI_WRAP_DLL_NAME", first}},
           {first, "was built for the " + own.name + " ABI", "Rebuild"});
  }
}

TEST_CASE("tools that are linked in or preloaded keep working") {
  const std::string linked = compile("calls.c", "linked", {source("tests/programs/tool.c")});
  const std::string preloaded = tool("preloaded", {"-DLATE_LOOKUP"});
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    check_counts(succeed(on(mpi, {linked})), {"tool"});
    check_counts(succeed(on(mpi, {"env", "LD_PRELOAD=" + preloaded, calls()})), {"preloaded"});
  }
}

TEST_SUITE_END();
