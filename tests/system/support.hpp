// What the tests that drive whole programs share.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>

#include "cli/process.hpp"
#include "loader/installations.hpp"

using mpimux::cli::Outcome;
using mpimux::cli::Variables;
using mpimux::cli::Words;
using Mpi = mpimux::loader::Installation;
namespace fs = std::filesystem;

#define SKIP(reason)             \
  do {                           \
    MESSAGE("SKIPPED: " reason); \
    return;                      \
  } while (false)

// Paths in the build tree, which is laid out as an installation, and in the sources.
std::string built(const std::string& path);
std::string source(const std::string& path);
inline std::string mpimux_command() { return built("bin/mpimux"); }

// Runs in the test's own folder, which is the working folder.
Outcome run(const Words& words, const Variables& variables = {}, double timeout_seconds = 120);
// Also requires that it passes. Returns its standard output.
std::string succeed(const Words& words, const Variables& variables = {}, double timeout_seconds = 120);
// Requires that it ends by itself, non-zero, and says all of `expected`. Returns its standard error.
std::string refuse(const Words& words, const Variables& variables, const Words& expected);

// Compiles a file of tests/programs into the working folder, and returns the result's path.
std::string compile(const std::string& file, const std::string& output, const Words& flags = {},
                    const std::string& compiler = {});
std::string compile_library(const std::string& file, const std::string& output, const Words& flags = {},
                            const std::string& compiler = {});
const std::string& hello();
// Builds tests/fortran in a new folder.
std::string compile_fortran_tests(const std::string& folder, const std::string& fortran, const std::string& c,
                                  const Words& flags);

// Every working MPI that is installed, and the two that the tests cannot do without.
const std::vector<Mpi>& mpis();
const Mpi& mpich();
const Mpi& openmpi();
const Mpi* find_mpi(const std::string& version_text);
// The first line of its MPI_Get_library_version, as hello prints it.
std::string version_of(const Mpi& mpi);
// Its folder of headers, or empty.
std::string headers_of(const Mpi& mpi);
// Flags that build a C program for it without its own mpicc, which may name a compiler that is absent.
Words native_flags(const Mpi& mpi);

// Builds a library that works as this MPI does, under the path's file name and with another version text.
std::string renamed(const Mpi& mpi, const std::string& path, const std::string& version);

// `mpimux run` on two ranks.
Words on(const Mpi& mpi, const Words& command, const Words& wrappers = {});

// The command with its standard error added to a file. Hydra can drop what a rank writes just before an
// abort.
Words with_errors_in(const std::string& file, const Words& command);

Words operator+(Words first, const Words& second);
int occurrences(const std::string& text, const std::string& part);
inline bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}
#define CHECK_HAS(text, part)                         \
  do {                                                \
    const std::string checked_text = text;            \
    const std::string wanted = part;                  \
    INFO(checked_text);                               \
    CHECK_MESSAGE(has(checked_text, wanted), wanted); \
  } while (false)

std::string read_file(const fs::path& path);
std::string write_file(const fs::path& path, const std::string& text, bool executable = false);
