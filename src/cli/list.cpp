// mpimux list
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/probe.hpp"
#include "loader/failure.hpp"
#include "report/table.hpp"

namespace mpimux::cli {

int list(ListForm form) {
  auto entries = nlohmann::ordered_json::array();
  std::vector<Words> rows{{"NAME", "VERSION", "ABI", "LIBRARY", "LAUNCHER"}};
  std::string faults;
  const auto or_null = [](const std::string& text) {
    return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
  };
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  auto installations = loader::all_installations();
  const auto simulator = loader::find_simulator();
  // Scripts go through the table's rows, and expect real MPIs.
  if (simulator && form == ListForm::json) installations.push_back(*simulator);
  for (const auto& installation : installations) {
    const Probe probed = probe(installation);
    const std::string abi = installation.fault.empty() ? name_of(installation.identity.abi) : "";
    const std::string launcher = installation.launcher();
    entries.push_back({{"name", installation.name},
                       {"vendor", installation.vendor()},
                       {"version", or_null(probed.version)},
                       {"abi", or_null(abi)},
                       {"library", installation.library},
                       {"launcher", or_null(launcher)},
                       {"fault", or_null(probed.fault)}});
    rows.push_back({installation.name, probed.fault.empty() ? probed.version : "broken", or_dash(abi),
                    installation.library, or_dash(launcher)});
    if (!probed.fault.empty())
      faults += fmt::format("\n{}: {} {}", installation.name, installation.library, probed.fault);
  }
  if (form == ListForm::names) {
    for (const auto& entry : entries) {
      if (entry["fault"].is_null() && !entry["launcher"].is_null())
        fmt::print("{}\n", entry["name"].get<std::string>());
    }
  } else if (form == ListForm::json) {
    fmt::print("{}\n", entries.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  } else if (entries.empty()) {
    loader::report("no MPI was found. Install one, or add its prefix to MPI_DLL_PATH.");
  } else {
    fmt::print("{}{}{}", table_text(rows), faults, faults.empty() ? "" : "\n");
  }
  if (simulator && form == ListForm::table) {
    std::fflush(stdout);
    loader::report("-b simgrid simulates a cluster, with " + simulator->library);
  }
  return 0;
}

}  // namespace mpimux::cli
