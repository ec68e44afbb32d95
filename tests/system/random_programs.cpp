// Random legal programs give the same results on every route as on an MPI that has all their calls natively.
// RANDOM_SEEDS="7 8 9" chooses other programs.
#include <sstream>

#include "support.hpp"

namespace {

constexpr int steps = 400;

std::string with_plugin(const std::string& name, const std::string& compiler = {}, const Words& flags = {}) {
  compile_library("random_program.c", name + ".so", Words{"-DPLUGIN"} + flags, compiler);
  return compile("random_program.c", name, flags, compiler);
}

std::string first_difference(const std::string& found, const std::string& expected) {
  std::istringstream found_lines(found);
  std::istringstream expected_lines(expected);
  for (std::string line, wanted; std::getline(expected_lines, wanted);) {
    if (!std::getline(found_lines, line) || line != wanted)
      return line.append(" in place of ").append(wanted);
  }
  return {};
}

}  // namespace

TEST_CASE("random programs" * doctest::test_suite("random")) {
  const Mpi* const newest = find_mpi(" 5.0.2");
  if (newest == nullptr) MESSAGE("SKIPPED: without MPICH 5, the routes are only compared with each other");
  const std::string ours = with_plugin("ours");
  const Words programs{ours, with_plugin("mpich", "mpicc.mpich"), with_plugin("openmpi", "mpicc.openmpi")};
  const Words reference =
      newest == nullptr
          ? Words{ours}
          : Words{with_plugin("native", "cc", Words{"-Wl,--no-as-needed"} + native_flags(*newest))};
  const std::string launcher = (newest == nullptr ? mpich() : *newest).launcher();
  // Three ranks are more than a small machine has cores.
  const Words yielding{"env", "LD_PRELOAD=" + compile_library("yield.c", "yield.so", {}, "cc")};
  const char* const chosen = std::getenv("RANDOM_SEEDS");
  std::istringstream seeds(chosen != nullptr ? chosen : "1");
  for (std::string seed; seeds >> seed;) {
    for (const std::string ranks : {"2", "3"}) {
      const Words arguments{seed + ranks, std::to_string(steps)};
      const std::string expected =
          succeed(Words{launcher, "-n", ranks} + yielding + reference + arguments + Words{"reference"});
      REQUIRE(occurrences(expected, "\n") == steps);
      const auto check = [&](const Mpi& mpi, const std::string& program, const Words& wrappers) {
        INFO(program, " ", arguments[0], " on ", mpi.name, " with ", ranks, " ranks");
        const Words launch =
            Words{mpimux_command(), "run", "-b", mpi.library, "-n", ranks} + wrappers + Words{"--"};
        CHECK(first_difference(succeed(launch + yielding + Words{program} + arguments), expected) == "");
      };
      for (const Mpi& mpi : mpis()) {
        for (const std::string& program : ranks == "2" ? programs : Words{ours}) check(mpi, program, {});
      }
      for (const std::string& program : programs)
        check(ranks == "2" ? mpich() : openmpi(), program, {"-w", "profile"});
    }
  }
}
