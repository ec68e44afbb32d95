// Runs the prober and reads its answer.
#include "cli/probe.hpp"

#include <fmt/format.h>

#include <sstream>

#include "cli/job.hpp"

namespace mpimux::cli {
namespace {

std::string first_line(const std::string& text) {
  std::string line = loader::clean(text.substr(0, text.find('\n')));
  std::replace(line.begin(), line.end(), '\t', ' ');
  return line;
}

std::string version_in(const std::string& text) {
  for (std::size_t at = text.find_first_of("0123456789"); at != std::string::npos;
       at = text.find_first_of("0123456789", at + 1)) {
    std::string number = text.substr(at, text.find_first_not_of("0123456789.", at) - at);
    if (number.ends_with('.')) number.pop_back();
    if (number.find('.') != std::string::npos) return number;
  }
  return "unknown";
}

}  // namespace

std::string prober_path() { return own_library("mpimux/prober"); }

Probe probe(const Variables& variables) {
  Command command{{prober_path(), "route"}, variables};
  if (loader::Installation::of_library(variables.at(loader::variable::back_end)).is_simulator())
    command = simulation_command(variables, local_job(command.words, 1));
  // It is no part of a run that `matrix` may be watching.
  command.variables[loader::variable::evidence] = "";
  const Outcome outcome = run_captured(command, 30);
  Probe result;
  if (!outcome.passed()) {
    const auto message = outcome.errors.rfind("mpimux: ");
    result.fault = message != std::string::npos ? first_line(outcome.errors.substr(message + 8))
                                                : fmt::format("fails when loaded ({}) {}", outcome.verdict(),
                                                              first_line(outcome.errors));
    return result;
  }
  std::istringstream lines(outcome.output);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string marker;
    std::string key;
    std::string value;
    if (!(fields >> marker >> key) || marker != "mpimux" || !std::getline(fields.ignore(), value)) continue;
    if (key == "version") {
      result.version_text = first_line(value);
    } else if (key == "quirk") {
      result.quirks.push_back(value);
    } else if (key == "wrapper") {
      result.wrappers.emplace_back(value, Words{});
    } else {
      (key == "takes" ? result.wrappers.back().second : result.functions_by_source[key]).push_back(value);
    }
  }
  result.version = version_in(result.version_text);
  return result;
}

Probe probe(const loader::Installation& installation) {
  namespace variable = loader::variable;
  Probe result;
  if (installation.fault.empty()) {
    result = probe({{variable::back_end, installation.library},
                    {variable::wrappers, loader::no_libraries},
                    {variable::debug, "0"}});
    // The front's message is for one who asked for this MPI; a list needs only the cause.
    if (const auto cause = result.fault.find("cannot be loaded"); cause != std::string::npos) {
      result.fault = result.fault.substr(cause, result.fault.rfind(". Repair") - cause);
    }
  } else {
    result.fault = installation.fault;
  }
  return result;
}

}  // namespace mpimux::cli
