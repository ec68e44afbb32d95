// Finds the MPIs that are installed.
#include "loader/installations.hpp"

#include <algorithm>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::loader {
namespace {

// Probing these is much cheaper than listing a system's library folder.
constexpr const char* library_names[] = {"libmpich.so.12",    "libmpi.so.12",    "libmpi.so.40",
                                         "libmpi.so.0",       "libmpi.so",       "libmpich.so",
                                         "libmpi_cray.so.12", "libmpi_ibm.so.3", "libmpi_abi.so.1"};

// A broken library's contents cannot say whose it is.
std::string vendor_by_file_name(const std::string& path) {
  const std::string text = lower_case(path);
  if (name_in(text).starts_with("libmpi.so.4")) return "openmpi";
  for (const char* vendor : {"mvapich", "intel"}) {
    if (text.find(vendor) != std::string::npos) return vendor;
  }
  return name_in(text).starts_with("libmpich") || name_in(text).starts_with("libmpi.so.12") ? "mpich"
                                                                                            : "other";
}

bool is_own_front(const std::string& path) try { return is_front(Elf::open(path)); } catch (const Failure&) {
  return false;
}

template <class Predicate>
bool any(const std::vector<Installation>& list, Predicate predicate) {
  return std::any_of(list.begin(), list.end(), predicate);
}

// Identifies each library only when the search gets that far.
bool search_place(const std::string& place, std::vector<std::string>& seen,
                  const std::function<bool(Installation)>& visit) {
  bool found_one = false;
  for (const auto& folder : library_folders(place)) {
    for (const std::string_view name : library_names) {
      const std::string path = concat(folder, "/", name);
      if (!exists(path) || (found_one && name == "libmpi_abi.so.1")) continue;
      const std::string library = resolved(path);
      const bool known = std::find(seen.begin(), seen.end(), library) != seen.end();
      if (!known) {
        auto installation = Installation::of_library(library);
        // A development link may be a linker script, or point at a package that has been removed.
        if (!installation.fault.empty() && ((found_one && name.ends_with(".so")) || is_own_front(library)))
          continue;
        seen.push_back(library);
        installation.name = installation.vendor();
        if (visit(std::move(installation))) return true;
      }
      found_one = true;
    }
  }
  return false;
}

}  // namespace

Installation Installation::of_library(const std::string& path) { return of_file(resolved(path)); }

Installation Installation::of_file(const std::string& path) {
  Installation installation;
  installation.library = path;
  try {
    installation.identity = identify_mpi(installation.library);
  } catch (const Failure& failure) {
    installation.fault = failure.what();
    installation.identity.lineage = vendor_by_file_name(path);
  }
  return installation;
}

// MVAPICH exports nothing that MPICH does not.
std::string Installation::vendor() const {
  const bool is_mvapich =
      identity.lineage == "mpich" && fault.empty() && Elf::open(library).contains_text("MVAPICH");
  return is_mvapich ? "mvapich" : identity.lineage;
}

std::string Installation::prefix() const {
  std::string folder = parent_of(library);
  for (std::string above = folder; above != "/" && above != "."; above = parent_of(above)) {
    if (name_in(above) == "lib" || name_in(above) == "lib64") return parent_of(above);
    if (above == parent_of(folder)) break;
  }
  return folder;
}

std::string Installation::launcher() const {
  if (is_simulator()) return {};
  // Debian's two MPIs share a prefix, where plain mpiexec may be either's.
  const bool open_mpi = identity.lineage == "openmpi";
  const std::string folder = prefix() + "/bin/";
  if (is_executable(folder + (open_mpi ? "mpiexec.openmpi" : "mpiexec.mpich"))) {
    return folder + (open_mpi ? "mpiexec.openmpi" : "mpiexec.mpich");
  }
  for (const char* program : {"mpiexec", "mpirun", open_mpi ? "orterun" : "mpiexec.hydra"}) {
    const std::string target = name_in(resolved(folder + program));
    const bool foreign = target == "mpimux" || (open_mpi ? target == "mpiexec.hydra" : target == "orterun");
    if (is_executable(folder + program) && !foreign) return folder + program;
  }
  return {};
}

std::string qualified_name(const Installation& installation) {
  std::string label = lower_case(name_in(installation.prefix()));
  // Names appear in comma-separated lists and in CTest's test names.
  std::replace_if(
      label.begin(), label.end(),
      [](char letter) { return std::string_view(" ,;:\t\n").find(letter) != std::string_view::npos; }, '_');
  return concat(installation.name.substr(0, installation.name.find('@')), "@", label);
}

std::vector<Installation> installations_in(const std::string& place) {
  std::vector<Installation> found;
  std::vector<std::string> seen;
  search_place(place, seen, [&](Installation installation) {
    found.push_back(std::move(installation));
    return false;
  });
  return found;
}

std::vector<Installation> named_installations() {
  const Setting list = setting(variable::names);
  std::vector<Installation> named;
  for (const std::string& item : list.items()) {
    const std::size_t equals = std::min(item.find('='), item.size() - 1);
    const std::string name = lower_case(clean(item.substr(0, equals)));
    const std::string path = clean(item.substr(equals + 1));
    if (name.empty() || name.find_first_of("/ ,;\t") != std::string::npos || !path.starts_with('/')) {
      throw Failure(
          "cannot use ", Setting{list.source, item}.quoted(),
          ". Write one word and a full path for each MPI, as in fast=/opt/mpich-5:debug=/opt/openmpi-dbg.");
    }
    const auto found = is_folder(path) ? installations_in(path) : std::vector{Installation::of_library(path)};
    named.push_back(found.empty() ? Installation{name, path, {}, "holds no MPI library", ""} : found.front());
    named.back().name = name;
    named.back().why = concat("named in ", list.source);
  }
  return named;
}

void search_installations(const std::function<bool(const Installation&)>& visit) {
  std::vector<Installation> found;
  std::vector<std::string> seen;
  for (const auto& place : usual_places()) {
    narrate("looking in ", place.folder, " (", place.why, ")");
    const bool finished = search_place(place.folder, seen, [&](Installation installation) {
      const auto taken = [&] {
        return any(found, [&](auto& earlier) { return earlier.name == installation.name; });
      };
      if (taken()) installation.name = qualified_name(installation);
      for (int copy = 2; taken(); ++copy)
        installation.name = concat(qualified_name(installation), "-", std::to_string(copy));
      installation.why = concat("found under ", place.folder, ", ", place.why);
      narrate("  ", installation.name, ": ", installation.library, installation.fault.empty() ? "" : " ",
              installation.fault);
      return visit(found.emplace_back(std::move(installation)));
    });
    if (finished) return;
  }
  for (const Installation& each : named_installations()) {
    if (visit(each)) return;
  }
}

std::optional<Installation> find_simulator() {
  const std::string path = find_library_file({"libsimgrid.so.3.32", "libsimgrid.so"});
  if (path.empty()) return std::nullopt;
  auto installation = Installation::of_library(path);
  installation.name = "simgrid";
  installation.why = concat("found in ", parent_of(path));
  return installation;
}

std::vector<Installation> all_installations() {
  std::vector<Installation> all;
  search_installations([&](const Installation& installation) {
    // A named one takes the place of its twin, and of any other with its name.
    std::erase_if(all, [&](const Installation& each) {
      return each.library == installation.library || each.name == installation.name;
    });
    all.push_back(installation);
    return false;
  });
  return all;
}

}  // namespace mpimux::loader
