// Finds the value of mca_base_env_list, and extends it.
#include "cli/open_mpi_variables.hpp"

#include <optional>
#include <utility>

#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::cli {
namespace {

using loader::concat;

std::optional<std::string> take_from_options(Job& job, const std::string& parameter) {
  std::optional<std::string> value;
  for (Part& part : job.parts) {
    Words& options = part.other_options;
    const auto found = std::adjacent_find(options.begin(), options.end(), [&](auto& option, auto& name) {
      return option.starts_with('-') && option.ends_with("mca") && name == parameter;
    });
    if (options.end() - found < 3) continue;
    value = found[2];
    options.erase(found, found + 3);
  }
  return value;
}

// The last line that sets it counts.
std::optional<std::string> find_in_file(const std::string& path, const std::string& parameter) {
  const std::string text = loader::read_text(path, 1 << 20).value_or("");
  std::optional<std::string> value;
  for (const std::string_view line : loader::lines_of(text)) {
    const std::size_t equals = line.find('=');
    if (equals != std::string::npos && loader::clean(line.substr(0, equals)) == parameter)
      value = loader::clean(line.substr(equals + 1));
  }
  return value;
}

// In Open MPI's order of precedence.
std::optional<std::string> take_parameter(Job& job, const std::string& prefix, const std::string& parameter) {
  if (auto value = take_from_options(job, parameter)) return value;
  if (const char* value = loader::raw_variable(concat("OMPI_MCA_", parameter).c_str())) return value;
  for (const std::string& path :
       {loader::clean("~/.openmpi/mca-params.conf"),
        (prefix == "/usr" ? "/etc/openmpi" : prefix + "/etc") + "/openmpi-mca-params.conf"}) {
    if (auto value = find_in_file(path, parameter)) return value;
  }
  return std::nullopt;
}

}  // namespace

void merge_into_env_list(Job& job, const loader::Installation& open_mpi, Variables& launcher_variables) {
  auto list = take_parameter(job, open_mpi.prefix(), "mca_base_env_list");
  if (!list) return;
  const std::string delimiter =
      take_parameter(job, open_mpi.prefix(), "mca_base_env_list_delimiter").value_or(";");
  for (const auto& [name, value] : std::exchange(job.variables, {})) {
    // The list has no quoting, but a bare name takes the launcher's own value.
    const bool can_be_listed = !value.empty() && value.find(delimiter) == std::string::npos;
    if (!can_be_listed) launcher_variables[name] = value;
    *list += concat(list->empty() ? "" : delimiter, name, can_be_listed ? "=" + value : "");
  }
  launcher_variables["OMPI_MCA_mca_base_env_list"] = *list;
  launcher_variables["OMPI_MCA_mca_base_env_list_delimiter"] = delimiter;
}

}  // namespace mpimux::cli
