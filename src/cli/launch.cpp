// Spells a job for Hydra or for Open MPI's launcher.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "cli/fronts.hpp"
#include "cli/hosts.hpp"
#include "cli/job.hpp"
#include "cli/open_mpi_variables.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/site.hpp"

namespace mpimux::cli {
namespace {

namespace variable = loader::variable;

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

void add_option(Words& words, const char* option, const std::string& value) {
  if (!value.empty()) append(words, {option, value});
}

std::string path_list(const std::vector<std::string>& paths) {
  for (const auto& path : paths) {
    if (path.find(':') != std::string::npos)
      throw loader::Failure("the path ", path,
                            " has a colon, which a list of libraries cannot hold. Move the file.");
  }
  return paths.empty() ? loader::no_libraries : fmt::format("{}", fmt::join(paths, ":"));
}

std::string without_blanks(std::string hosts) {
  std::erase_if(hosts, [](char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; });
  return hosts;
}

// Hydra takes hosts for the whole job only, so the parts' lists are joined, each sized to its ranks.
std::string hydra_hosts(const Job& job) {
  if (std::all_of(job.parts.begin() + 1, job.parts.end(),
                  [](const Part& part) { return part.hosts.empty(); })) {
    return job.parts[0].hosts;
  }
  Words placed;
  for (const Part& part : job.parts) {
    if (part.hosts.empty() || part.ranks.empty())
      throw loader::Failure("with -host after a colon, each program needs its own -host and -n.");
    Words hosts;
    for (std::size_t start = 0, end = 0; start < part.hosts.size(); start = end + 1) {
      end = std::min(part.hosts.find(',', start), part.hosts.size());
      hosts.push_back(part.hosts.substr(start, end - start));
    }
    for (int left = std::stoi(part.ranks), i = 0; left > 0; ++i) {
      const std::string& host = hosts[i % hosts.size()];
      const auto colon = host.find(':');
      const int slots = std::clamp(
          colon == std::string::npos ? 1 : static_cast<int>(std::strtol(&host[colon + 1], nullptr, 10)), 1,
          left);
      placed.push_back(fmt::format("{}:{}", host.substr(0, colon), slots));
      left -= slots;
    }
  }
  return fmt::format("{}", fmt::join(placed, ","));
}

// Every launcher takes a lone colon for the start of the next program, and `env` takes a program with = in
// its path for a variable. So a shell starts such a command, and gets all other words as its arguments.
Words through_shell(const Words& command) {
  Words words{"/bin/sh", "-c", "exec", "sh"};
  for (const std::string& word : command) {
    if (word != ":") words.push_back(word);
    words[2] += word == ":" ? " :" : fmt::format(" \"${{{}}}\"", words.size() - 4);
  }
  return words;
}

// Launchers disagree on whether a part's variables reach the other parts, so `env` sets them.
Words part_command(const Part& part, bool alone) {
  Words command = part.command;
  const bool needs_env = !alone && !part.variables.empty() && !command.empty();
  const bool has_colon = std::find(command.begin(), command.end(), ":") != command.end();
  if (!needs_env && !has_colon) return command;
  // A launcher would look in the working folder.
  if (find_program(command[0]).empty() && command[0].find('/') == std::string::npos)
    command[0].insert(0, "./");
  if (has_colon || command[0].find('=') != std::string::npos) command = through_shell(command);
  if (!needs_env) return command;
  Words words{"/usr/bin/env"};
  for (const auto& [name, value] : part.variables) words.push_back(loader::concat(name, "=", value));
  append(words, command);
  return words;
}

Words hydra_arguments(const Job& job, Dialect dialect) {
  Words words;
  for (const auto& [name, value] : job.variables) append(words, {"-genv", name, value});
  if (const std::string hosts = hydra_hosts(job); !hosts.empty())
    append(words, host_list_option(hosts, dialect));
  for (const Part& part : job.parts) {
    if (!part.host_file.empty()) append(words, host_file_option(part.host_file, dialect));
  }
  for (const Part& part : job.parts) {
    if (&part != job.parts.data()) words.emplace_back(":");
    append(words, part.other_options);
    add_option(words, "-n", part.ranks);
    add_option(words, "-wdir", part.folder);
    append(words, part_command(part, job.parts.size() == 1));
  }
  return words;
}

Words open_mpi_arguments(const Job& job) {
  Words words;
  // To Hydra a host without a count takes any number of ranks; to Open MPI, one.
  const bool bare_hosts = std::any_of(job.parts.begin(), job.parts.end(), [](const Part& part) {
    return !part.hosts.empty() && part.hosts.find(':') == std::string::npos;
  });
  if (job.oversubscribe || bare_hosts) words.emplace_back("--oversubscribe");
  if (job.allow_root) words.emplace_back("--allow-run-as-root");
  for (const Part& part : job.parts) {
    if (&part != job.parts.data()) words.emplace_back(":");
    append(words, part.other_options);
    for (const auto& [name, value] : job.variables) append(words, {"-x", loader::concat(name, "=", value)});
    add_option(words, "-n", part.ranks);
    if (!part.hosts.empty()) append(words, host_list_option(part.hosts, Dialect::open_mpi));
    if (!part.host_file.empty()) append(words, host_file_option(part.host_file, Dialect::open_mpi));
    add_option(words, "--wdir", part.folder.empty() ? "" : loader::resolved(part.folder));
    append(words, part_command(part, job.parts.size() == 1));
  }
  return words;
}

}  // namespace

Variables rank_variables(const loader::Choice& choice, const loader::Setting& wrappers) {
  Variables variables{{variable::back_end, choice.installation.library}};
  if (!wrappers.empty())
    variables[variable::wrappers] =
        path_list(loader::find_libraries(wrappers, own_library("mpimux/wrappers")));
  if (const auto preload = loader::setting(variable::preload); !preload.empty()) {
    variables[variable::preload] = path_list(loader::find_libraries(preload));
  }
  for (const char* name : {variable::debug, variable::check_launcher, variable::output, variable::trace_limit,
                           variable::evidence}) {
    if (const auto setting = loader::setting(name); !setting.empty()) variables[name] = setting.value;
  }
  if (const auto file = loader::setting(variable::suppressions); !file.empty())
    variables[variable::suppressions] = loader::resolved(file.value);
  // It spares each rank the search.
  if (loader::site().path.empty()) variables[variable::site_file] = loader::no_site_file;
  return variables;
}

Command launch_command(const loader::Choice& choice, const loader::Setting& wrappers, Job job) {
  const auto& installation = choice.installation;
  if (installation.is_simulator()) return simulation_command(rank_variables(choice, wrappers), job);
  const std::string launcher = installation.launcher();
  if (launcher.empty()) {
    throw loader::Failure(
        "the MPI for ", choice.origin, ", ", installation.library, ", has no mpiexec in ",
        installation.prefix(),
        "/bin. Install its launcher, or use the site's own, as in `srun mpimux run -- PROGRAM`.");
  }
  if (job.parts.size() == 1) {
    for (const auto& [name, value] : job.parts[0].variables) job.variables[name] = value;
  }
  Command command{{launcher}, rank_variables(choice, wrappers)};
  if (const auto own = job.variables.find(variable::evidence); own != job.variables.end())
    command.variables[own->first] = own->second;
  const bool any_folder =
      std::any_of(job.parts.begin(), job.parts.end(), [](const Part& part) { return !part.folder.empty(); });
  for (Part& part : job.parts) {
    part.hosts = without_blanks(part.hosts);
    // Some launchers take one part's folder as the default for all.
    if (part.folder.empty() && any_folder) part.folder = loader::resolved(".");
  }
  // The launcher gets these too, as Open MPI 5 gives a spawned process only the launcher's own variables.
  command.variables.merge(redirection_for(job.parts, command.variables));
  for (const auto& [name, value] : command.variables) job.variables[name] = value;
  const std::string& lineage = installation.identity.lineage;
  if (lineage == "openmpi") merge_into_env_list(job, installation, command.variables);
  append(command.words, lineage == "openmpi"
                            ? open_mpi_arguments(job)
                            : hydra_arguments(job, lineage == "intel" ? Dialect::intel : Dialect::hydra));
  loader::narrate(fmt::format("running {}", fmt::join(command.words, " ")));
  return command;
}

Command simulation_command(Variables variables, const Job& job) {
  const Part& part = job.parts[0];
  if (job.parts.size() > 1)
    throw loader::Failure("SimGrid runs one program. Leave out the parts after the colon.");
  if (!part.hosts.empty() || !part.host_file.empty())
    throw loader::Failure("a simulation's hosts are those of its --platform. Leave out -host and -hostfile.");
  Command command{{own_library("mpimux/simulator"), "-n", part.ranks.empty() ? "1" : part.ranks},
                  job.variables};
  for (const Variables& more : {part.variables, std::move(variables)}) {
    for (const auto& [name, value] : more) command.variables[name] = value;
  }
  add_option(command.words, "--folder", part.folder);
  append(command.words, part.other_options);
  command.words.emplace_back("--");
  append(command.words, part.command);
  // Each rank's copy of a wrapper takes some.
  constexpr std::size_t thread_local_bytes = 512;
  const std::size_t ranks = std::min(std::strtoul(part.ranks.c_str(), nullptr, 10), 1UL << 16);
  command.variables["GLIBC_TUNABLES"] = redirection(ranks * thread_local_bytes).at("GLIBC_TUNABLES");
  command.variables["LD_AUDIT"] = "";
  return command;
}

Job local_job(const Words& command, int ranks) {
  Job job{.parts = {{}}, .variables = {}, .oversubscribe = true, .allow_root = geteuid() == 0};
  job.parts[0].command = command;
  job.parts[0].ranks = std::to_string(ranks);
  return job;
}

}  // namespace mpimux::cli
