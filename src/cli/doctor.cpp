// mpimux doctor
#include "cli/commands.hpp"
#include "cli/fronts.hpp"
#include "cli/job.hpp"
#include "cli/probe.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/site.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <utility>

namespace mpimux::cli {
namespace {

class Doctor {
 public:
  explicit Doctor(Selection selection) : selection_(std::move(selection)) {}

  int examine(const std::string& program) {
    say("mpimux",
        fmt::format("{} in {}", MPIMUX_VERSION, loader::parent_of(loader::parent_of(own_program()))));
    std::string compiler;
    std::getline(std::ifstream(own_library("mpimux/modules/compiler")), compiler);
    say("Fortran", "mpif.h, mpi and mpi_f08; " + (compiler.empty() ? "mpifort builds the modules on first use"
                                                                   : "modules for " + compiler));
    try {
      describe_settings();
      const auto choice = loader::choose_back_end(selection_.back_end);
      const auto& installation = choice.installation;
      say("back end", fmt::format("{} ({}, {} ABI)", installation.library, installation.vendor(),
                                  name_of(installation.identity.abi)));
      say("why", fmt::format("{}: {}", choice.origin, installation.why));
      describe_route(probe(rank_variables(choice, selection_.wrappers)));
      if (!program.empty()) describe_program(program, choice);
      check_two_ranks(choice);
    } catch (const loader::Failure& failure) {
      problem(failure.what());
    }
    say("result", problems_ == 0 ? "no problems found"
                                 : fmt::format("{} problem{}", problems_, problems_ == 1 ? "" : "s"));
    return problems_ == 0 ? 0 : 1;
  }

 private:
  static constexpr int indent = 11;

  static void say(std::string_view label, std::string_view text) {
    fmt::print("{:<{}}{}\n", label, indent, text);
    std::fflush(stdout);
  }

  static void say_all(const Words& words) {
    std::string line;
    for (const auto& word : words) {
      if (line.size() + word.size() > 88) say("", std::exchange(line, ""));
      line += (line.empty() ? "" : " ") + word;
    }
    if (!line.empty()) say("", line);
  }

  void problem(std::string_view text) {
    ++problems_;
    say("PROBLEM", text);
  }

  void describe_settings() const {
    say("site file", loader::site().path.empty() ? "none" : loader::site().path);
    for (const std::string name : loader::variable::of_a_site) {
      const loader::Setting setting = name == loader::variable::back_end   ? selection_.back_end
                                      : name == loader::variable::wrappers ? selection_.wrappers
                                                                           : loader::setting(name.c_str());
      if (!setting.empty())
        say("setting", fmt::format("{}={} (from {})", name, setting.value,
                                   setting.source == name ? "the environment" : setting.source));
    }
  }

  static void describe_route(Probe probed) {
    if (!probed.fault.empty()) throw loader::Failure(probed.fault);
    say("version", probed.version_text);
    if (probed.wrappers.empty()) say("wrappers", "none");
    for (const auto& [path, functions] : probed.wrappers) {
      say("wrapper", fmt::format("{} takes {} functions", path, functions.size()));
      say_all(functions);
    }
    auto& sources = probed.functions_by_source;
    say("functions", fmt::format("{} direct, {} through the adapter", sources["direct"].size(),
                                 sources["adapter"].size()));
    say("emulated", std::to_string(sources["emulation"].size()));
    say_all(sources["emulation"]);
    say("missing", std::to_string(sources["missing"].size()));
    say_all(sources["missing"]);
    for (const auto& quirk : probed.quirks) say("repaired", quirk);
    say("limits",
        "docs/emulation.md: displacement units above 2^31, datatypes that the back end lacks, "
        "MPI_Abi_set_fortran_*");
  }

  void describe_program(const std::string& word, const loader::Choice& choice) {
    const std::string program = loader::exists(word) ? word : find_program(word);
    if (program.empty()) return problem(fmt::format("there is no program \"{}\".", word));
    say("program", loader::resolved(program));
    Variables variables = rank_variables(choice, selection_.wrappers);
    Variables redirecting = redirection_for(local_job({loader::resolved(program)}, 1).parts, variables);
    // A program of our own also runs without those.
    const auto elf = open_if_elf(program);
    const bool is_own = elf && loader::abi_used_by(*elf) == loader::Abi::standard;
    if (!is_own) variables.merge(redirecting);
    std::set<std::string> fronts;
    for (const auto& [name, path] : linkage_of(program, variables).libraries) {
      if (path.empty()) problem(fmt::format("it needs {}, which the dynamic linker cannot find.", name));
      if (path.empty() || !loader::name_in(path).starts_with("libmpi")) continue;
      const std::string library = loader::resolved(path);
      const auto mpi = loader::Installation::of_library(library);
      if (loader::is_front(loader::Elf::open(path))) {
        fronts.insert(library);
      } else if (mpi.fault.empty() && !is_own && is_switched_by_contents(name, path)) {
        fronts.insert(own_library(fmt::format("mpimux/fronts/libmpimux_{}.so", name_of(mpi.identity.abi))));
      } else if (mpi.fault.empty() && mpi.identity.abi == loader::Abi::standard) {
        problem(fmt::format(
            "by itself it finds {} before mpimux's library, and stays on that MPI. Start it with mpimux's "
            "mpiexec, or take that folder off its run path and LD_LIBRARY_PATH.",
            library));
      } else if (mpi.fault.empty() && library != choice.installation.library) {
        problem(
            fmt::format("it loads a second MPI, {}, besides the back end {}. Rebuild the library that needs "
                        "it with mpimux's mpicc.",
                        library, choice.installation.library));
      }
    }
    for (const auto& front : fronts) say("front", front);
    if (fronts.empty()) say("front", "none at start: it is a script, loads MPI later, or uses no MPI");
    if (!is_own) say("", "It follows MPI_DLL_NAME only under mpimux run, mpimux's mpiexec or `mpimux env`.");
  }

  void check_two_ranks(const loader::Choice& choice) {
    // The check is no run of the user's, so it leaves no profile or trace.
    std::string output = std::filesystem::temp_directory_path() / "mpimux-doctor-XXXXXX";
    if (mkdtemp(output.data()) == nullptr) return problem("cannot make the folder " + output + ".");
    setenv(loader::variable::output, output.c_str(), 1);
    const Command command =
        launch_command(choice, selection_.wrappers, local_job({prober_path(), "ring"}, 2));
    say("launcher", command.words[0]);
    const Outcome outcome = run_captured(command, 60);
    std::filesystem::remove_all(output);
    if (!outcome.passed())
      return problem(fmt::format("the two-rank check failed ({}):\n{}{}", outcome.verdict(), outcome.output,
                                 outcome.errors));
    say("two ranks", fmt::format("exchanged a message; the job took {:.2f} s", outcome.seconds));
  }

  Selection selection_;
  int problems_ = 0;
};

}  // namespace

int doctor(const Selection& selection, const std::string& program) {
  return Doctor(selection).examine(program);
}

}  // namespace mpimux::cli
