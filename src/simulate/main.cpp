// The launcher for SimGrid, which `mpimux run` and mpiexec become. All ranks of the job run in this one
// process.
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "common/simulation.hpp"
#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "simulate/functions.hpp"
#include "simulate/libc.hpp"
#include "simulate/platform.hpp"
#include "simulate/rank.hpp"

extern "C" {
[[gnu::visibility("default")]] mpimux::Simulation mpimux_simulation;
}

namespace mpimux::simulate {
namespace {

using loader::Failure;

struct Options {
  int ranks = 1;
  PlatformOptions platform;
  bool no_compute = false;
  std::string folder;
  cli::Words private_libraries, settings, logs, command;
};

// Each rank takes at least eight of the mappings that a process may have.
void check_rank_count(int ranks) {
  const long most = std::min(
      std::stol(loader::read_text("/proc/sys/vm/max_map_count", 64).value_or("65530")) / 8, 1L << 16);
  if (ranks < 1 || ranks > most)
    throw Failure(
        fmt::format("a simulation takes 1 to {} ranks here, not {}. The system's vm.max_map_count sets that.",
                    most, ranks));
}

cli::Words simgrid_arguments(const Options& options, const Platform& platform) {
  cli::Words words{"simgrid", "--log=root.threshold:critical", "--log=no_loc"};
  for (const std::string& each : options.logs) words.push_back("--log=" + each);
  words.insert(words.end(), {"--cfg=smpi/privatization:no", "--cfg=surf/precision:1e-9",
                             "--cfg=smpi/host-speed:1Gf", fmt::format("--cfg=smpi/np:{}", options.ranks)});
  words.insert(words.end(), platform.settings.begin(), platform.settings.end());
  if (options.no_compute) words.emplace_back("--cfg=smpi/simulate-computation:no");
  for (const std::string& each : options.settings) {
    if (each.starts_with("contexts/nthreads") || each.starts_with("smpi/privatiz") ||
        each.starts_with("smpi/np"))
      throw Failure("--cfg=", each, " would undo how mpimux keeps the ranks apart. Leave it out.");
    words.push_back("--cfg=" + each);
  }
  if (ranks_need_threads()) words.emplace_back("--cfg=contexts/factory:thread");
  words.push_back(platform.file);
  return words;
}

int simulate(const Options& options) {
  check_rank_count(options.ranks);
  const Platform platform(options.platform, options.ranks);
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0)
    throw Failure("cannot work in the folder ", options.folder, ".");
  const std::string& word = options.command.at(0);
  static const std::string program =
      loader::resolved(cli::find_program(word).empty() ? word : cli::find_program(word));
  if (!loader::is_executable(program)) throw Failure("there is no program \"", word, "\" to run.");
  // The ranks' files add up.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  static const std::string library = loader::setting(loader::variable::back_end).value;
  simgrid = new SimGrid(library);
  mpimux_simulation = {program.c_str(), library.c_str(), nanoseconds_for_wrappers, functions_for_ranks()};
  prepare_ranks(options.ranks, prepare_program(program, options.private_libraries), options.command);

  cli::Words words = simgrid_arguments(options, platform);
  std::vector<char*> argv;
  for (std::string& each : words) argv.push_back(each.data());
  argv.push_back(nullptr);
  loader::report(fmt::format("simulating {} rank{} on {}{}", options.ranks, options.ranks == 1 ? "" : "s",
                             platform.description, options.no_compute ? "; computing takes no time" : ""));
  try {
    // To dlopen, the empty name is this program.
    simgrid->main("", static_cast<int>(words.size()), argv.data());
  } catch (const std::exception& error) {
    throw Failure("SimGrid cannot use its platform or its settings: ", error.what());
  }
  return conclude();
}

}  // namespace
}  // namespace mpimux::simulate

int main(int argc, char** argv) try {
  mpimux::simulate::Options options;
  CLI::App app("mpimux's launcher for SimGrid. `mpimux run --help` explains the options.", "simulator");
  app.add_option("-n", options.ranks);
  app.add_option("--platform", options.platform.file);
  app.add_option("--latency", options.platform.latency);
  app.add_option("--bandwidth", options.platform.bandwidth);
  app.add_option("--folder", options.folder);
  app.add_flag("--no-compute", options.no_compute);
  app.add_option("--private", options.private_libraries)->allow_extra_args(false)->delimiter(',');
  app.add_option("--cfg", options.settings)->allow_extra_args(false);
  app.add_option("--log", options.logs)->allow_extra_args(false);
  // CLI11 would split a program's argument that looks like a list.
  char** const end = std::find(argv, argv + argc, std::string_view("--"));
  app.parse(static_cast<int>(end - argv), argv);
  options.command.assign(std::min(end + 1, argv + argc), argv + argc);
  return mpimux::simulate::simulate(options);
} catch (const std::exception& error) {
  mpimux::loader::fail(error.what());
}
