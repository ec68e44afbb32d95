// Finds out which MPI a program would load.
#include "cli/fronts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>

#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/installations.hpp"
#include "loader/library.hpp"
#include "loader/one_abi.hpp"
#include "loader/sonames.hpp"

namespace mpimux::cli {
namespace {

using loader::Failure;

constexpr std::string_view rebuild = " Rebuild it with mpimux's mpicc, mpicxx or mpifort.";

// Stripping leaves the texts of an MPI's messages. They are joined here so that mpimux does not hold them
// itself.
bool has_mpi_inside(const loader::Elf& elf) {
  return elf.contains_text(loader::concat("MPIR", "_CVAR_")) ||
         elf.contains_text(loader::concat("MPI_ERR_BUFFER", ": invalid buffer"));
}

std::string added_to(const char* name, const std::string& item, const char* separator = ":") {
  const char* present = loader::raw_variable(name);
  if (present == nullptr || *present == '\0') return item;
  return std::string_view(present).find(item) != std::string_view::npos
             ? present
             : loader::concat(item, separator, present);
}

// An audit library makes glibc before 2.35 send every lazily bound call through a slow detour.
bool has_slow_audit() { return strverscmp(gnu_get_libc_version(), "2.35") < 0; }

bool is_vendors(std::string_view library) {
  const loader::Family family = loader::meaning_of({library.data(), library.size()}).family;
  return family != loader::Family::none && family != loader::Family::standard;
}

// What the dynamic linker would load for it without mpimux.
struct Program {
  std::string path;
  std::vector<std::pair<std::string, loader::Elf>> objects;  // itself first; none for a script
  bool needs_mpi = false, needs_vendor = false;

  explicit Program(std::string file) : path(std::move(file)) {
    const auto own = open_if_elf(path);
    if (!own) return;
    objects.emplace_back(path, *own);
    for (const auto& [name, library] : linkage_of(path, {{"LD_AUDIT", ""}}).libraries) {
      needs_mpi |= loader::meaning_of(name.c_str()).family != loader::Family::none;
      needs_vendor |= is_vendors(name);
      if (const auto elf = open_if_elf(library)) objects.emplace_back(library, *elf);
    }
  }

  [[nodiscard]] std::size_t thread_local_bytes() const {
    std::size_t bytes = 0;
    for (std::size_t i = 1; i < objects.size(); ++i) {
      for (const auto& segment : objects[i].second.segments())
        bytes += segment.p_type == PT_TLS ? segment.p_memsz + segment.p_align : 0;
    }
    return bytes;
  }
};

void check_own_file(const Program& program) {
  const auto& [path, elf] = program.objects.front();
  if (!program.needs_mpi && has_mpi_inside(elf)) {
    throw Failure(path,
                  " has an MPI linked into it statically: it imports no MPI_Init, and no library can take "
                  "that MPI's place.",
                  rebuild);
  }
  if (!program.needs_vendor) return;
  using std::filesystem::perms;
  if ((std::filesystem::status(path).permissions() & (perms::set_uid | perms::set_gid)) != perms::none) {
    throw Failure(path,
                  " is setuid or setgid, so the dynamic linker would keep it on its own MPI. Run a copy "
                  "without that bit.");
  }
  const auto needed = elf.strings(DT_NEEDED);
  const std::string_view first = loader::mpi_needed_by(elf);
  if (is_vendors(first) && !first.starts_with("libmpi_abi") &&
      std::find(needed.begin(), needed.end(), "libmpi_abi.so.1") != needed.end()) {
    throw Failure(path, " is linked to ", first,
                  " ahead of libmpi_abi.so.1, so its calls would go to a second MPI. "
                  "Link it to one of them only.");
  }
}

// Intel's compilers describe an array to a vendor's mpi_f08 in a form of their own, and the fronts read
// gfortran's.
void check_fortran(const std::string& path, const loader::Elf& elf) {
  if (!is_vendors(loader::mpi_needed_by(elf))) return;
  bool passes_descriptors = false;
  bool is_intels = false;
  for (const auto& symbol : elf.symbols()) {
    passes_descriptors |=
        !symbol.defined() && symbol.name.starts_with("mpi_") && symbol.name.ends_with("_f08ts_");
    is_intels |= symbol.name == "for_set_reentrancy";
  }
  if (passes_descriptors && (is_intels || elf.contains_text("forrtl: ")))
    throw Failure(
        path, " uses a vendor's mpi_f08 module as ifx or ifort compiled it, whose arrays mpimux cannot read.",
        rebuild);
}

// With the fronts in place.
void check_imports(const std::string& program, const Variables& variables) {
  const Linkage linkage = linkage_of(program, variables, true);
  for (const auto& [name, path] : linkage.libraries) {
    const bool is_unswitched = is_vendors(name) && is_vendors(path) && !is_switched_by_contents(name, path);
    if (is_unswitched && loader::resolved(path) != variables.at(loader::variable::back_end))
      throw Failure(program, " loads ", path,
                    ", an MPI for whose ABI mpimux has no front, and would stay on it.", rebuild);
  }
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

void check(const Program& program, const Variables& variables) {
  if (program.objects.empty()) return;
  check_own_file(program);
  if (!program.needs_vendor) return;
  loader::OneAbi one_abi;
  for (const auto& [path, elf] : program.objects) {
    one_abi.add(path, elf);
    check_fortran(path, elf);
  }
  check_imports(program.path, variables);
}

// Where a launcher would find it, or empty.
std::string path_of(const std::string& word, const Part& part) {
  const std::string in_folder =
      part.folder.empty() || word.starts_with('/') ? word : part.folder + "/" + word;
  const std::string on_path = word.find('/') == std::string::npos ? find_program(word) : "";
  return !on_path.empty() ? on_path : loader::is_executable(in_folder) ? in_folder : "";
}

}  // namespace

std::optional<loader::Elf> open_if_elf(const std::string& path) try {
  return loader::Elf::open(path);
} catch (const Failure&) {
  return std::nullopt;
}

bool is_switched_by_contents(const std::string& name, const std::string& path) {
  return loader::meaning_of(name.c_str()).family == loader::Family::ask_contents &&
         loader::Installation::of_library(path).fault.empty();
}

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

Variables redirection(std::size_t thread_local_bytes) {
  const std::string library = own_library("mpimux/fronts/redirect.so");
  if (library.find(':') != std::string::npos)
    throw Failure("the path ", library, " has a colon, which LD_AUDIT cannot hold. Move mpimux.");
  Variables variables{{"LD_AUDIT", added_to("LD_AUDIT", library)}};
  if (has_slow_audit() && loader::raw_variable("LD_BIND_NOW") == nullptr) variables["LD_BIND_NOW"] = "1";

  // With an audit library, glibc sizes the static thread-local storage before it knows what the program's
  // libraries need. jemalloc needs a little, and ThreadSanitizer 770 KiB. Of two settings the later counts.
  constexpr std::size_t for_any_program = 32768;
  const std::string tunable = "glibc.rtld.optional_static_tls=";
  std::string& tunables = variables["GLIBC_TUNABLES"];
  tunables = added_to("GLIBC_TUNABLES", tunable + std::to_string(for_any_program));
  if (thread_local_bytes > for_any_program / 2)
    tunables += loader::concat(":", tunable, std::to_string(for_any_program + thread_local_bytes));

  // Valgrind splits this variable at blanks, so from such a folder it is told to skip the faulty step.
  const std::string suppressions = own_library("mpimux/fronts/valgrind.supp");
  const bool has_blank = suppressions.find_first_of(" \t\n") != std::string::npos;
  variables["VALGRIND_OPTS"] =
      added_to("VALGRIND_OPTS", has_blank ? "--run-libc-freeres=no" : "--suppressions=" + suppressions, " ");
  return variables;
}

Variables redirection_for(const std::vector<Part>& parts, const Variables& rank_variables) {
  // A command such as `env`, `taskset` or `gdb` has the real program among its first arguments.
  constexpr std::size_t words_to_try = 16;
  std::map<std::string, Program> programs;
  std::set<std::string> started;
  std::size_t thread_local_bytes = 0;
  for (const Part& part : parts) {
    for (std::size_t i = 0; i < std::min(part.command.size(), words_to_try); ++i) {
      const bool may_be_program = i == 0 || part.command[i].find('/') != std::string::npos;
      const std::string path = may_be_program ? path_of(part.command[i], part) : "";
      if (path.empty()) continue;
      if (i == 0) started.insert(path);
      const Program& program = programs.try_emplace(path, path).first->second;
      thread_local_bytes = std::max(thread_local_bytes, program.thread_local_bytes());
    }
  }
  Variables variables = redirection(thread_local_bytes);
  Variables all = variables;
  all.insert(rank_variables.begin(), rank_variables.end());
  for (const std::string& path : started) check(programs.at(path), all);
  return variables;
}

}  // namespace mpimux::cli
