// Runs the tests in a folder of their own, and holds their helpers.
#define DOCTEST_CONFIG_IMPLEMENT
#include "support.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "loader/environment.hpp"

std::string built(const std::string& path) { return MPIMUX_BUILD_DIR "/" + path; }
std::string source(const std::string& path) { return MPIMUX_SOURCE_DIR "/" + path; }

Outcome run(const Words& words, const Variables& variables, double timeout_seconds) {
  return mpimux::cli::run_captured({words, variables}, timeout_seconds);
}

std::string succeed(const Words& words, const Variables& variables, double timeout_seconds) {
  const Outcome outcome = run(words, variables, timeout_seconds);
  INFO(fmt::format("{}: {}\n{}{}", fmt::join(words, " "), outcome.verdict(), outcome.output, outcome.errors));
  REQUIRE(outcome.passed());
  return outcome.output;
}

std::string refuse(const Words& words, const Variables& variables, const Words& expected) {
  const Outcome outcome = run(words, variables);
  INFO(fmt::format("{}: {}", fmt::join(words, " "), outcome.verdict()));
  CHECK_FALSE(outcome.timed_out);
  CHECK(outcome.status != 0);
  for (const auto& part : expected) CHECK_HAS(outcome.errors, part);
  return outcome.errors;
}

std::string compile(const std::string& file, const std::string& output, const Words& flags,
                    const std::string& compiler) {
  fs::create_directories(fs::absolute(output).parent_path());
  succeed(Words{compiler.empty() ? built("bin/mpicc") : compiler, source("tests/programs/" + file), "-o",
                output} +
          flags);
  return fs::absolute(output);
}

std::string compile_library(const std::string& file, const std::string& output, const Words& flags,
                            const std::string& compiler) {
  return compile(file, output, Words{"-shared", "-fPIC"} + flags, compiler);
}

const std::string& hello() {
  static const std::string path = compile("hello.c", "hello", {"-lm"});
  return path;
}

std::string compile_fortran_tests(const std::string& folder, const std::string& fortran, const std::string& c,
                                  const Words& flags) {
  fs::create_directories(folder);
  const auto in = [](const char* file) { return source("tests/fortran/") + file; };
  const Words compiler = Words{fortran, "-O1", "-w", "-J", folder} + flags;
  const std::string library = fs::absolute(folder) / "libpart.so";
  succeed(compiler + Words{"-shared", "-fPIC", in("checks.f90"), in("include_file.f"), "-o", library});
  succeed({c, "-c", in("from_c.c"), "-o", folder + "/from_c.o"});
  succeed(compiler + Words{in("requests.f90"), in("use_mpi.f90"), in("use_mpi_f08.F90"), in("main.f90"),
                           folder + "/from_c.o", library, "-o", folder + "/tests"});
  return fs::absolute(folder) / "tests";
}

const std::vector<Mpi>& mpis() {
  static const auto found = [] {
    auto all = mpimux::loader::all_installations();
    std::erase_if(all, [](const Mpi& mpi) { return !mpi.fault.empty() || mpi.launcher().empty(); });
    return all;
  }();
  return found;
}

namespace {

const Mpi& named(const std::string& name) {
  const auto found =
      std::find_if(mpis().begin(), mpis().end(), [&](const Mpi& mpi) { return mpi.name == name; });
  REQUIRE_MESSAGE(found != mpis().end(), "the tests need ", name);
  return *found;
}

}  // namespace

const Mpi& mpich() { return named("mpich"); }
const Mpi& openmpi() { return named("openmpi"); }

const Mpi* find_mpi(const std::string& version_text) {
  const auto found = std::find_if(mpis().begin(), mpis().end(),
                                  [&](const Mpi& mpi) { return has(version_of(mpi), version_text); });
  return found == mpis().end() ? nullptr : &*found;
}

std::string version_of(const Mpi& mpi) {
  static std::map<std::string, std::string> known;
  std::string& version = known[mpi.library];
  if (version.empty()) {
    // Asked of the library itself, past mpimux.
    const std::string text = succeed(
        {"python3", "-c",
         "import ctypes as c, sys; b = c.create_string_buffer(8192); "
         "c.CDLL(sys.argv[1]).MPI_Get_library_version(b, c.byref(c.c_int())); print(b.value.decode())",
         mpi.library});
    version = text.substr(0, text.find('\n'));
  }
  return version;
}

std::string headers_of(const Mpi& mpi) {
  const fs::path folder = fs::path(mpi.library).parent_path();
  const fs::path include = fs::path(mpi.prefix()) / "include";
  for (const auto& candidate : {include / folder.filename() / mpi.vendor(), include}) {
    if (fs::exists(candidate / "mpi.h")) return candidate;
  }
  return {};
}

Words native_flags(const Mpi& mpi) {
  return {"-I" + headers_of(mpi), mpi.library, "-Wl,-rpath," + fs::path(mpi.library).parent_path().string()};
}

std::string renamed(const Mpi& mpi, const std::string& path, const std::string& version) {
  const Words flags{"-DVERSION=\"" + version + '"',
                    "-Wl,--no-as-needed,-soname," + fs::path(path).filename().string()};
  return compile_library("renamed_mpi.c", path, flags + native_flags(mpi), "cc");
}

Words on(const Mpi& mpi, const Words& command, const Words& wrappers) {
  Words words{mpimux_command(), "run", "-b", mpi.library, "-n", "2"};
  for (const auto& wrapper : wrappers) words.insert(words.end(), {"-w", wrapper});
  return words + Words{"--"} + command;
}

Words with_errors_in(const std::string& file, const Words& command) {
  return Words{"sh", "-c", R"(exec "$@" 2>>"$0")", file} + command;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string write_file(const fs::path& path, const std::string& text, bool executable) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream(path) << text;
  if (executable) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  return fs::absolute(path);
}

int main(int argc, char** argv) try {
  namespace variable = mpimux::loader::variable;
  for (const char* name : {variable::back_end, variable::channel, variable::wrappers, variable::debug})
    unsetenv(name);
  // Neither a site's choice nor an active environment's is what the tests expect.
  unsetenv("CONDA_PREFIX");
  setenv(variable::site_file, "/dev/null", 1);
  std::string folder = fs::temp_directory_path() / "mpimux-test-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  fs::current_path(folder);
  const int status = doctest::Context(argc, argv).run();
  fs::remove_all(folder);
  return status;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
