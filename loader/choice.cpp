// Chooses the back end and finds the wrappers.
#include "loader/choice.hpp"

#include <algorithm>
#include <optional>

#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/launcher.hpp"

namespace mpimux::loader {
namespace {

constexpr std::string_view see_list = "See `mpimux list`, and add folders to search to MPI_DLL_PATH.";

std::string found_names() {
  const auto all = all_installations();
  if (all.empty()) return "No MPI was found.";
  return concat("Found: ", listed(all, [](auto& each) { return each.name; }), ".");
}

std::string hint_if_in_current_folder(const std::string& name) {
  return exists(name)
             ? concat(" The current folder is not searched: write ./", name, " to use the one there.")
             : "";
}

std::string canonical_name(const std::string& text) {
  std::string name = lower_case(text);
  std::string bare = name;
  std::erase_if(bare, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  if (bare == "openmpi" || bare == "ompi") return "openmpi";
  if (bare == "intelmpi" || bare == "impi") return "intel";
  if (bare == "simgrid" || bare == "smpi") return "simgrid";
  return bare == "mvapich2" ? "mvapich" : name;
}

// A launcher's vendor names a family: Hydra comes with MPICH and with MVAPICH.
bool goes_with(const Installation& installation, const std::string& launcher_vendor) {
  return installation.identity.lineage == launcher_vendor;
}

std::vector<Installation> beside(const std::optional<Launcher>& launcher) {
  if (!launcher || launcher->executable.empty()) return {};
  auto found = installations_in(parent_of(parent_of(launcher->executable)));
  for (auto& each : found) each.why = concat("installed beside ", launcher->executable);
  return found;
}

template <class Predicate>
std::optional<Installation> first_found(Predicate suits) {
  std::optional<Installation> found;
  search_installations([&](const Installation& each) {
    if (suits(each)) found = each;
    return found.has_value();
  });
  return found;
}

Installation by_name(const std::string& name, const Setting& wanted) {
  if (name == "simgrid") {
    if (auto simulator = find_simulator()) return *simulator;
    throw Failure(
        "SimGrid was not found for ", wanted.quoted(),
        ". Install version 3.32 (on Debian: apt install libsimgrid-dev), or add its prefix to MPI_DLL_PATH.");
  }
  const auto suits = [&](const Installation& each) {
    return each.name == name || qualified_name(each) == name;
  };
  if (auto found = first_found(suits)) return *found;
  for (const auto& each : beside(detect_launcher())) {
    if (suits(each)) return each;
  }
  throw Failure("no MPI named ", wanted.quoted(), ". ", found_names(),
                hint_if_in_current_folder(wanted.value), " ", see_list);
}

Installation by_file_name(const std::vector<std::string>& names, const Setting& wanted) {
  const std::string path = find_library_file(names);
  if (path.empty()) {
    throw Failure("no library named ", names.front(), " was found for ", wanted.quoted(), ". ", found_names(),
                  hint_if_in_current_folder(names.front()), " ", see_list);
  }
  auto installation = Installation::of_library(path);
  installation.why = concat("found in ", parent_of(path));
  return installation;
}

Installation by_prefix(const Setting& wanted) {
  auto found = installations_in(wanted.value);
  if (found.empty()) {
    throw Failure("no MPI library in the folder ", wanted.quoted(),
                  ". Give an installation prefix, such as the folder above an MPI's bin and lib, or the "
                  "library's path.");
  }
  const auto launcher = detect_launcher();
  const auto launched = std::find_if(
      found.begin(), found.end(), [&](auto& each) { return launcher && goes_with(each, launcher->vendor); });
  Installation installation = launched == found.end() ? found.front() : *launched;
  installation.why = "found in that folder";
  return installation;
}

Installation by_setting(const Setting& wanted) {
  const std::string& value = wanted.value;
  if (value.find('/') != std::string::npos || value == "." || value == "..") {
    if (is_folder(value)) return by_prefix(wanted);
    auto installation = Installation::of_library(value);
    installation.why = "given by its path";
    return installation;
  }
  if (value.ends_with(".so") || value.find(".so.") != std::string::npos) return by_file_name({value}, wanted);
  for (const auto& each : named_installations()) {
    if (canonical_name(each.name) == canonical_name(value)) return each;
  }
  return by_name(canonical_name(value), wanted);
}

Installation by_channel(const Setting& channel) {
  const std::string lower = lower_case(channel.value);
  if (lower == "sock" || lower == "nemesis") return by_name("mpich", channel);
  return by_file_name({concat("libmpich", channel.value, ".so"), concat("libmpich", lower, ".so")}, channel);
}

std::optional<Choice> by_launcher(const std::optional<Launcher>& launcher) {
  if (!launcher || launcher->vendor.empty()) return std::nullopt;
  const auto suits = [&](const Installation& each) { return goes_with(each, launcher->vendor); };
  const std::string origin = concat("the MPI of ", launcher->name, " (MPI_DLL_NAME is not set)");
  for (const auto& each : beside(launcher)) {
    if (suits(each)) return Choice{each, origin};
  }
  // In a container the launcher's files may be out of sight.
  if (auto found = first_found(suits)) return Choice{*found, origin};
  return std::nullopt;
}

// The MPI of the active conda environment or of a loaded module. PATH also has the system's, which does not
// count.
std::optional<Installation> activated(const std::function<bool(const Installation&)>& suits) {
  for (const Place& place : places_in_environment()) {
    if (place.folder == "/usr" || place.folder == "/usr/local") continue;
    for (Installation& each : installations_in(place.folder)) {
      each.why = concat("found under ", place.folder, ", ", place.why);
      if (each.prefix() != "/usr" && each.prefix() != "/usr/local" && suits(each)) return each;
    }
  }
  return std::nullopt;
}

Choice by_default(ProcessInterface interface) {
  const auto suits = [&](const Installation& each) {
    return each.fault.empty() && (interface == ProcessInterface::unknown ||
                                  each.identity.speaks_pmix == (interface == ProcessInterface::pmix));
  };
  auto found = activated(suits);
  if (!found) found = first_found([&](auto& each) { return suits(each) && each.name.starts_with("mpich"); });
  if (!found) found = first_found(suits);
  // The check of the job's size then names the cause.
  if (!found && interface != ProcessInterface::unknown) return by_default(ProcessInterface::unknown);
  if (!found) found = first_found([](auto&) { return true; });
  if (!found) {
    throw Failure(
        "no MPI was found, and MPI_DLL_NAME is not set. Install one (on Debian: apt install mpich), or set "
        "MPI_DLL_NAME to its prefix. MPIMUX_DEBUG=1 shows where the search went.");
  }
  return {*found, "the default MPI (MPI_DLL_NAME is not set)"};
}

Choice choose(const Setting& wanted) {
  if (!wanted.empty() && !wanted.is_from_site) return {by_setting(wanted), wanted.quoted()};
  if (const Setting channel = setting(variable::channel); !channel.empty())
    return {by_channel(channel), channel.quoted()};
  const auto launcher = detect_launcher();
  if (auto launched = by_launcher(launcher)) return *launched;
  if (!wanted.empty()) return {by_setting(wanted), wanted.quoted()};
  return by_default(launcher ? launcher->interface : ProcessInterface::unknown);
}

std::string find_listed(const std::string& name, const Setting& list, const std::string& own_folder) {
  if (name.find('/') != std::string::npos) return name;
  if (std::string own = concat(own_folder, "/", lower_case(name), ".so"); !own_folder.empty() && exists(own))
    return own;
  std::string path = find_library_file({name, concat("lib", name, ".so"), name + ".so"});
  if (path.empty()) {
    throw Failure("no library named ", Setting{list.source, name}.quoted(), ".",
                  hint_if_in_current_folder(name), " Give its path, or add its folder to MPI_DLL_PATH.");
  }
  return path;
}

Choice accepted(Choice choice) {
  const Installation& chosen = choice.installation;
  if (!chosen.fault.empty()) throw Failure(choice.refusal(chosen.fault));
  narrate("chose ", chosen.library, " (", name_of(chosen.identity.abi), " ABI) for ", choice.origin, ": ",
          chosen.why);
  return choice;
}

}  // namespace

std::string Choice::refusal(std::string_view cause) const {
  return concat("cannot use ", origin, ": ", installation.library, " ", cause,
                ". Repair it, or set MPI_DLL_NAME to one of the MPIs in `mpimux list`.");
}

Choice choose_back_end(const Setting& wanted) { return accepted(choose(wanted)); }

Choice choose_back_end_of_rank() {
  const Setting wanted = setting(variable::back_end);
  if (wanted.is_from_site || !wanted.value.starts_with('/')) return choose_back_end(wanted);
  Choice choice{Installation::of_file(wanted.value), wanted.quoted()};
  // A link or a folder, perhaps.
  if (!choice.installation.fault.empty()) return choose_back_end(wanted);
  choice.installation.why = "given by its path";
  return accepted(choice);
}

std::vector<std::string> find_libraries(const Setting& list, const std::string& own_folder) {
  std::vector<std::string> paths;
  if (lower_case(list.value) == no_libraries) return paths;
  for (const auto& name : list.items()) {
    const std::string path = resolved(find_listed(name, list, own_folder));
    try {
      if (!Elf::open(path).is_library())
        throw Failure("is a program or an object file, not a shared library");
    } catch (const Failure& failure) {
      throw Failure("cannot use ", Setting{list.source, name}.quoted(), ": ", path, " ", failure.what(),
                    ". Give the path of a shared library, or leave it out.");
    }
    if (std::find(paths.begin(), paths.end(), path) == paths.end()) paths.push_back(path);
  }
  return paths;
}

}  // namespace mpimux::loader
