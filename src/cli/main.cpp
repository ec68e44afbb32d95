// The command line of mpimux, and of mpiexec and mpirun, which are links to it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/fronts.hpp"
#include "cli/job.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::cli {
namespace {

namespace variable = loader::variable;

constexpr std::string_view mpiexec_help =
    R"(Usage: mpiexec [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...

Starts a job with the launcher of the MPI that MPI_DLL_NAME chooses.

  -n, -np N              the number of ranks
  -host A,B:4            the hosts, each with an optional number of slots
  -hostfile FILE         one host a line, as "host:4" or "host slots=4"
  -wdir FOLDER           the working folder
  -env NAME VALUE        a variable for this program
  -genv NAME VALUE       a variable for every program
  -x NAME[=VALUE]        passes a variable on; -x 'OMP_*' passes several
  -configfile FILE       takes the programs from a file, one a line; also --app
  --oversubscribe        allows more ranks than slots
  --allow-run-as-root    allows root to start the job

Other options go to that launcher unchanged. `mpimux list` shows the MPIs.
)";

// Scripts read it to choose their flags, so the launcher that would run has its say too.
void print_versions() {
  fmt::print("mpiexec (mpimux) {}\n", MPIMUX_VERSION);
  std::fflush(stdout);
  try {
    const std::string launcher =
        loader::choose_back_end(loader::setting(variable::back_end)).installation.launcher();
    if (!launcher.empty()) fmt::print("{}", run_captured({{launcher, "--version"}, {}}, 30).output);
  } catch (const loader::Failure& failure) {
    loader::report(failure.what());
  }
}

int mpiexec(const Words& arguments) {
  const std::string only = arguments.size() == 1 ? arguments[0] : "";
  if (only == "-h" || only == "-help" || only == "--help") {
    fmt::print("{}", mpiexec_help);
    return 0;
  }
  if (only == "-V" || only == "-version" || only == "--version") {
    print_versions();
    return 0;
  }
  const Job job = parse_mpiexec(arguments);
  // These options may set the very variables that choose the MPI, or ones that mpimux adds to.
  for (const auto& variables :
       {job.variables, job.parts.size() == 1 ? job.parts[0].variables : Variables{}}) {
    for (const auto& [name, value] : variables) {
      if (name.starts_with("MPI") || name == "LD_LIBRARY_PATH" || name == "LD_AUDIT" ||
          name == "GLIBC_TUNABLES" || name == "VALGRIND_OPTS")
        setenv(name.c_str(), value.c_str(), 1);
    }
  }
  const auto choice = loader::choose_back_end(loader::setting(variable::back_end));
  replace_process(launch_command(choice, loader::setting(variable::wrappers), job));
}

struct SelectionOptions {
  std::string back_end;
  Words wrappers;

  void add_wrappers_to(CLI::App& command) {
    command.add_option("-w,--wrapper", wrappers, "A wrapper library; repeat to stack, outermost first")
        ->allow_extra_args(false)
        ->type_name("WRAPPER");
  }
  void add_to(CLI::App& command) {
    command
        .add_option("-b,--backend", back_end, "The MPI: a name, a prefix or a library, as in MPI_DLL_NAME")
        ->type_name("BACKEND");
    add_wrappers_to(command);
  }
  [[nodiscard]] Selection selection() const {
    const loader::Setting chosen{"-b", loader::clean(back_end)};
    const loader::Setting stacked{"-w", loader::clean(fmt::format("{}", fmt::join(wrappers, ":")))};
    return {chosen.empty() ? loader::setting(variable::back_end) : chosen,
            stacked.empty() ? loader::setting(variable::wrappers) : stacked};
  }
};

// The simulator reads them, and has their meaning.
void add_simulation_options(CLI::App& command, Words& given) {
  const auto add = [&](const std::string& name, const char* value, const char* meaning) {
    command
        .add_option_function<Words>(
            name,
            [&given, name](const Words& values) {
              for (const auto& each : values) given.push_back(loader::concat(name, "=", each));
            },
            meaning)
        ->allow_extra_args(false)
        ->type_name(value)
        ->group("With -b simgrid");
  };
  add("--platform", "FILE", "A SimGrid platform (default: a cluster with a host for each rank)");
  add("--latency", "TIME", "That cluster's, from host to host (default: 1us)");
  add("--bandwidth", "RATE", "That cluster's, for each host (default: 100Gbps)");
  add("--private", "LIBRARY", "A further library of which each rank gets its own copy");
  add("--cfg", "NAME:VALUE", "One of SimGrid's settings");
  add("--log", "SETTING", "What SimGrid prints");
  command
      .add_flag_callback(
          "--no-compute", [&given] { given.emplace_back("--no-compute"); },
          "Leave computing time out, so that runs repeat exactly")
      ->group("With -b simgrid");
}

[[noreturn]] void run(const Selection& selection, int ranks, const Words& words, const Words& of_simulation) {
  const auto choice = loader::choose_back_end(selection.back_end);
  if (choice.installation.is_simulator()) {
    Job job = local_job(words, std::max(ranks, 1));
    job.parts[0].other_options = of_simulation;
    replace_process(launch_command(choice, selection.wrappers, job));
  }
  if (!of_simulation.empty())
    throw loader::Failure(of_simulation[0], " is for a simulation. Add -b simgrid.");
  if (ranks > 0) replace_process(launch_command(choice, selection.wrappers, local_job(words, ranks)));
  Command command{words, rank_variables(choice, selection.wrappers)};
  command.variables.merge(redirection_for(local_job(words, 1).parts, command.variables));
  replace_process(command);
}

int print_variables(const Selection& selection, const std::string& form) {
  const auto choice = loader::choose_back_end(selection.back_end);
  if (choice.installation.is_simulator())
    throw loader::Failure("no variables can start a simulation. Use `mpimux run -b simgrid`.");
  Variables variables = rank_variables(choice, selection.wrappers);
  variables.merge(redirection());
  for (const auto& [name, value] : variables) {
    std::string quoted;
    for (const char letter : value) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    if (form == "plain") fmt::print("{}={}\n", name, value);
    if (form == "sh") fmt::print("export {}='{}'\n", name, quoted);
    if (form == "csh") fmt::print("setenv {} '{}';\n", name, quoted);
  }
  return 0;
}

// Everything from the program's name on is the program's, so CLI11 does not get to see it.
Words take_program(Words& arguments) {
  const auto is_flag = [](const std::string& word) {
    return word == "--compare" || word == "--no-compute" || word == "-h" || word == "--help";
  };
  auto at = arguments.begin() + 1;
  for (; at != arguments.end() && at->starts_with('-') && *at != "--"; ++at) {
    const bool has_value = at->starts_with("--") ? at->find('=') != std::string::npos : at->size() > 2;
    if (!has_value && !is_flag(*at) && at + 1 != arguments.end()) ++at;
  }
  Words program(at != arguments.end() && *at == "--" ? at + 1 : at, arguments.end());
  arguments.erase(at, arguments.end());
  return program;
}

// CLI11's own splitting takes the next option for the value if a list has nothing but commas.
Words items_of(const Words& lists) {
  Words items;
  for (const auto& list : lists) {
    for (const auto& item : CLI::detail::split(list, ',')) items.push_back(loader::clean(item));
  }
  std::erase(items, "");
  return items;
}

std::vector<int> rank_counts(const Words& lists) {
  std::vector<int> counts;
  for (const auto& word : items_of(lists)) {
    int count = 0;
    if (!CLI::detail::lexical_cast(word, count) || count < 1)
      throw loader::Failure("-n takes numbers of ranks from 1 up, not \"", word, "\".");
    counts.push_back(count);
  }
  return counts;
}

int mpimux(Words arguments) {
  CLI::App app("Runs one binary on any MPI.", "mpimux");
  app.set_version_flag("--version", "mpimux " MPIMUX_VERSION);
  app.require_subcommand(0, 1);
  SelectionOptions options;
  Words ranks;

  auto& run_command = *app.add_subcommand("run", "Run a program: mpimux run [OPTIONS] -- PROGRAM ARGUMENTS");
  options.add_to(run_command);
  run_command.add_option("-n", ranks, "Start this many ranks; without it, become the program")
      ->expected(1)
      ->type_name("N");
  Words of_simulation;
  add_simulation_options(run_command, of_simulation);

  int skip_status = -1;
  auto& test_command =
      *app.add_subcommand("test", "As run -n, but the run counts only if the chosen MPI has served it");
  options.add_to(test_command);
  test_command.add_option("-n", ranks, "Start this many ranks (default: 2)")->expected(1)->type_name("N");
  test_command.add_option("--skip-status", skip_status, "An exit status that needs no MPI call")
      ->type_name("N");

  bool as_json = false;
  bool only_names = false;
  auto& list_command = *app.add_subcommand("list", "List the MPIs that are installed");
  auto* json_flag = list_command.add_flag("--json", as_json, "Print JSON");
  list_command.add_flag("--names", only_names, "Print only the names of those that can run a job")
      ->excludes(json_flag);

  std::string examined;
  auto& doctor_command =
      *app.add_subcommand("doctor", "Explain what would be loaded, and try it on two ranks");
  options.add_to(doctor_command);
  doctor_command.add_option("program", examined, "Also examine this program");

  std::string form = "sh";
  auto& env_command =
      *app.add_subcommand("env", "Print the variables under which any program uses the chosen MPI");
  options.add_to(env_command);
  env_command.add_option("--format", form, "sh (default), csh, or plain for a container's --env-file")
      ->transform(CLI::IsMember({"sh", "csh", "plain"}, CLI::ignore_case).description(""))
      ->type_name("FORM");

  MatrixOptions grid;
  Words back_ends;
  auto& matrix_command =
      *app.add_subcommand("matrix", "Run on every MPI: mpimux matrix [OPTIONS] -- PROGRAM ARGUMENTS");
  matrix_command.add_option("-b,--backend", back_ends, "The MPIs, comma-separated (default: all)")
      ->allow_extra_args(false)
      ->type_name("LIST");
  options.add_wrappers_to(matrix_command);
  matrix_command.add_option("-n", ranks, "The numbers of ranks, comma-separated (default: 2)")
      ->allow_extra_args(false)
      ->type_name("LIST");
  matrix_command.add_option("--timeout", grid.timeout_seconds, "Seconds for each run (default: 300)")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("S");
  matrix_command.add_option("--junit", grid.junit_file, "Write the results as JUnit XML")->type_name("FILE");
  matrix_command.add_flag("--compare", grid.compare, "Show where standard output differs between MPIs");

  ReportOptions shown;
  auto& report_command = *app.add_subcommand(
      "report", "Summarise or convert a profile or a trace, or list the findings of a check");
  report_command.add_option("folder", shown.folder, "A run's folder, or one that holds runs")
      ->required()
      ->type_name("DIR");
  report_command.add_option("--html", shown.html_file, "Write one self-contained page")->type_name("FILE");
  report_command.add_option("--perfetto", shown.perfetto_file, "Write Chrome trace JSON")->type_name("FILE");
  report_command.add_option("--otf2", shown.otf2_folder, "Write an OTF2 archive")->type_name("DIR");
  report_command.add_flag("--json", shown.json, "Print the numbers as JSON in place of the text");

  CompareOptions pair;
  auto& compare_command = *app.add_subcommand("compare", "Set two profiles or traces side by side");
  compare_command.add_option("A", pair.first, "The first run's folder")->required()->type_name("DIR");
  compare_command.add_option("B", pair.second, "The second run's folder")->required()->type_name("DIR");
  compare_command.add_option("--html", pair.html_file, "Write one self-contained page")->type_name("FILE");
  compare_command.add_flag("--json", pair.json, "Print the numbers as JSON in place of the text");
  compare_command
      .add_option("--fail-above", pair.most_percent, "Exit with 1 if B's wall time is longer by more")
      ->check(CLI::NonNegativeNumber.description(""))
      ->transform([](const std::string& text) { return loader::clean(text.substr(0, text.rfind('%'))); })
      ->type_name("PERCENT");

  const bool runs_program =
      !arguments.empty() && (arguments[0] == "run" || arguments[0] == "test" || arguments[0] == "matrix");
  const Words program = runs_program ? take_program(arguments) : Words{};
  try {
    app.parse(Words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (runs_program && program.empty())
    throw loader::Failure("name a program, as in `mpimux ", arguments[0], " -n 2 -- ./app`.");
  const auto counts = rank_counts(ranks);
  if (counts.size() > 1 && !matrix_command)
    throw loader::Failure("-n takes one number here. `mpimux matrix` takes several.");

  if (run_command) run(options.selection(), counts.empty() ? 0 : counts[0], program, of_simulation);
  if (test_command)
    return run_as_test({options.selection(), counts.empty() ? 2 : counts[0], skip_status, program});
  if (list_command) return list(as_json ? ListForm::json : only_names ? ListForm::names : ListForm::table);
  if (doctor_command) return doctor(options.selection(), examined);
  if (env_command) return print_variables(options.selection(), form);
  if (report_command) return show_report(shown);
  if (compare_command) return compare(pair);
  if (matrix_command) {
    if (!counts.empty()) grid.rank_counts = counts;
    grid.back_ends = items_of(back_ends);
    grid.wrappers = options.selection().wrappers;
    grid.command = program;
    return matrix(grid);
  }
  fmt::print(stderr, "{}", app.help());
  return 2;
}

}  // namespace
}  // namespace mpimux::cli

int main(int argc, char** argv) try {
  const mpimux::cli::Words arguments(argv + 1, argv + argc);
  const std::string name = mpimux::loader::name_in(argv[0]);
  return name.starts_with("mpiexec") || name.starts_with("mpirun") ? mpimux::cli::mpiexec(arguments)
                                                                   : mpimux::cli::mpimux(arguments);
} catch (const mpimux::cli::Interrupted& interrupted) {
  return 128 + interrupted.signal;
} catch (const std::exception& error) {
  mpimux::loader::fail(error.what());
}
