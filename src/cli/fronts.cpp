// Finds out which MPI a program would load.
#include "cli/fronts.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/installations.hpp"
#include "loader/library.hpp"

namespace mpimux::cli {
namespace {

using loader::Failure;

constexpr std::string_view rebuild = " Rebuild it with mpimux's mpicc, mpicxx or mpifort.";

std::optional<loader::Elf> open_if_elf(const std::string& path) try {
  return loader::Elf::open(path);
} catch (const Failure&) {
  return std::nullopt;
}

// Stripping leaves the texts of an MPI's messages. They are joined here so that mpimux does not hold them
// itself.
bool has_mpi_inside(const loader::Elf& elf) {
  return elf.contains_text(loader::concat("MPIR", "_CVAR_")) ||
         elf.contains_text(loader::concat("MPI_ERR_BUFFER", ": invalid buffer"));
}

std::string added_to(const char* name, const std::string& item) {
  const char* present = loader::raw_variable(name);
  if (present == nullptr || *present == '\0') return item;
  return std::string_view(present).find(item) != std::string_view::npos ? present
                                                                        : loader::concat(item, ":", present);
}

void check(const std::string& program, const Variables& variables) {
  const Linkage linkage = linkage_of(program, variables, true);
  std::set<std::string> fronts;
  for (const auto& [name, path] : linkage.libraries) {
    if (path.empty() || !loader::name_in(path).starts_with("libmpi")) continue;
    if (const auto abi = loader::abi_of_soname(name); abi && abi != loader::Abi::standard)
      fronts.insert(name_of(*abi));
    if (loader::Installation::of_library(path).fault.empty() &&
        loader::resolved(path) != variables.at(loader::variable::back_end)) {
      throw Failure(program, " loads ", path,
                    ", an MPI for whose ABI mpimux has no front, and would stay on it.", rebuild);
    }
  }
  if (fronts.size() > 1)
    throw Failure(program,
                  " and its libraries were built for both MPICH and Open MPI, which one process cannot mix.",
                  rebuild);
  std::set<std::string> lacking;
  for (const auto& symbol : linkage.undefined_symbols) {
    const std::string lower = loader::lower_case(symbol);
    if (lower.find("mpi") != std::string::npos || lower.starts_with("opal_") || lower.starts_with("orte_"))
      lacking.insert(symbol);
  }
  if (!lacking.empty()) {
    throw Failure(
        fmt::format("{} imports extensions or internals of its own MPI that mpimux does not have: {}.{}",
                    program, fmt::join(lacking, ", "), rebuild));
  }
}

}  // namespace

Linkage linkage_of(const std::string& program, const Variables& variables, bool with_symbols) {
  // Our own dynamic linker lists them as ldd does, and runs none of the program's code.
  const auto linker = loader::Library::containing(reinterpret_cast<const void*>(getauxval(AT_BASE)));
  if (!linker) return {};
  Command command{{linker->path(), loader::resolved(program)}, variables};
  command.variables["LD_TRACE_LOADED_OBJECTS"] = "1";
  if (with_symbols) command.variables["LD_BIND_NOW"] = command.variables["LD_WARN"] = "1";
  const Outcome outcome = run_captured(command, 60);
  Linkage linkage;
  std::istringstream lines(outcome.output + outcome.errors);
  for (std::string line; std::getline(lines, line);) {
    constexpr std::string_view undefined = "undefined symbol: ";
    const auto arrow = line.find(" => ");
    const auto address = line.rfind(" (0x");
    const std::string name = loader::clean(line.substr(0, std::min(arrow, address)));
    if (line.starts_with(undefined)) {
      linkage.undefined_symbols.push_back(
          line.substr(undefined.size(), line.find_first_of(",\t") - undefined.size()));
    } else if (arrow != std::string::npos) {
      linkage.libraries[name] =
          address == std::string::npos ? "" : line.substr(arrow + 4, address - arrow - 4);
    } else if (name.starts_with('/') && address != std::string::npos) {
      linkage.libraries[name] = name;
    }
  }
  return linkage;
}

Variables redirection() {
  const std::string library = own_library("mpimux/fronts/redirect.so");
  if (library.find(':') != std::string::npos)
    throw Failure("the path ", library, " has a colon, which LD_AUDIT cannot hold. Move mpimux.");
  // With an audit library, glibc sizes the static thread-local storage before it knows what the program's
  // libraries need, and jemalloc would not load.
  return {{"LD_AUDIT", added_to("LD_AUDIT", library)},
          {"GLIBC_TUNABLES", added_to("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=32768")}};
}

Variables front_variables(const std::string& program, const Variables& rank_variables) {
  const std::string found = find_program(program);
  const std::string path = found.empty() ? program : found;
  const auto elf = open_if_elf(path);
  if (!elf) return redirection();
  const auto libraries = linkage_of(path, {}).libraries;
  const auto standard = libraries.find("libmpi_abi.so.1");
  if (standard != libraries.end() &&
      loader::resolved(standard->second) == loader::resolved(own_library("libmpi_abi.so.1")))
    return {};
  if (std::any_of(libraries.begin(), libraries.end(),
                  [](const auto& each) { return loader::name_in(each.first).starts_with("libmpi"); })) {
    using std::filesystem::perms;
    if ((std::filesystem::status(path).permissions() & (perms::set_uid | perms::set_gid)) != perms::none) {
      throw Failure(path,
                    " is setuid or setgid, so the dynamic linker would keep it on its own MPI. Run a copy "
                    "without that bit.");
    }
    Variables variables = redirection();
    variables.insert(rank_variables.begin(), rank_variables.end());
    check(path, variables);
  } else if (has_mpi_inside(*elf)) {
    throw Failure(path,
                  " has an MPI linked into it statically: it imports no MPI_Init, and no library can take "
                  "that MPI's place.",
                  rebuild);
  }
  return redirection();
}

}  // namespace mpimux::cli
