// What the tests of the built-in wrappers and of their reports share.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support.hpp"

using nlohmann::json;

inline const std::string& traffic() {
  static const std::string path = compile("traffic.c", "traffic");
  return path;
}

inline const std::string& planted_waits() {
  static const std::string path = compile("waits.c", "waits", {"-g", "-O0"});
  return path;
}

// Returns the folder that holds the one run.
inline std::string record(const Mpi& mpi, const Words& wrappers, const Words& command, bool passes = true) {
  static int runs = 0;
  std::string folder = fmt::format("runs {}/nested", ++runs);
  const std::string log = fmt::format("errors {}", runs);
  const auto outcome = run(on(mpi, with_errors_in(log, command), wrappers), {{"MPIMUX_OUTPUT", folder}});
  const std::string errors = read_file(log);
  INFO(outcome.errors, errors);
  REQUIRE(outcome.passed() == passes);
  CHECK(occurrences(errors, " goes to ") == 1);
  return folder;
}

inline json numbers(const std::string& folder) {
  return json::parse(succeed({mpimux_command(), "report", "--json", folder}));
}

inline std::string calls_and_bytes(const json& report, int rank, const std::string& function) {
  const json& functions = report["ranks"][rank]["functions"];
  return functions.contains(function)
             ? fmt::format("{} {}", functions[function]["calls"].dump(), functions[function]["bytes"].dump())
             : "none";
}

inline fs::path file_in(const std::string& folder, const std::string& name) {
  return fs::directory_iterator(folder)->path() / name;
}
