// Identifies MPIs by their symbols.
#include "loader/identify.hpp"

#include <algorithm>

#include "loader/failure.hpp"
#include "loader/sonames.hpp"

namespace mpimux::loader {
namespace {

class Symbols {
 public:
  explicit Symbols(const Elf& elf) : all_(elf.symbols()) {}

  [[nodiscard]] bool defines(std::string_view name) const {
    return std::any_of(all_.begin(), all_.end(),
                       [&](auto& each) { return each.name == name && each.defined(); });
  }
  [[nodiscard]] bool mentions(std::string_view prefix) const {
    return std::any_of(all_.begin(), all_.end(), [&](auto& each) { return each.name.starts_with(prefix); });
  }

 private:
  std::vector<Elf::Symbol> all_;
};

constexpr std::string_view front_marker = "mpimux_front";

Abi abi_of(const Symbols& symbols, bool is_named_standard) {
  if (is_named_standard && !symbols.defines("PMPI_Abi_get_version"))
    throw Failure("has a draft of the standard ABI, such as MPICH 4.3's, and not that of MPI 5.0");
  if (is_named_standard) return Abi::standard;
  if (symbols.defines("smpi_main")) return Abi::simgrid;
  if (symbols.defines("MPIR_Dup_fn")) return Abi::mpich;
  // The standard ABI has no Fortran handle conversions, whoever implements it.
  if (symbols.mentions("ompi_mpi_comm_world") && symbols.defines("PMPI_Comm_c2f")) return Abi::openmpi;
  if (symbols.defines("PMPI_Abi_get_version")) return Abi::standard;
  throw Failure("is an MPI whose ABI is neither MPICH's, Open MPI's nor the standard one of MPI 5.0");
}

std::string lineage_of(const Symbols& symbols, Abi abi) {
  if (abi == Abi::simgrid) return "simgrid";
  if (symbols.mentions("ompi_")) return "openmpi";
  if (symbols.mentions("I_MPI_")) return "intel";
  return abi == Abi::mpich || symbols.mentions("MPIR_") ? "mpich" : "other";
}

}  // namespace

bool is_front(const Elf& elf) { return Symbols(elf).defines(front_marker); }

bool is_part_of_mpimux(const Elf& elf) { return is_front(elf) || Symbols(elf).defines("mpimux_part"); }

Identity identify_mpi(const std::string& path) {
  const Elf elf = Elf::open(path, Links::refuse);
  if (!elf.is_library()) throw Failure("is a program or an object file, not a shared library");
  const Symbols symbols(elf);
  if (symbols.defines(front_marker)) throw Failure("is mpimux's own front library, not a back end");
  if (!symbols.defines("PMPI_Init")) throw Failure("is not an MPI library: it does not define PMPI_Init");
  const auto sonames = elf.strings(DT_SONAME);
  const Abi abi = abi_of(symbols, !sonames.empty() && sonames[0].starts_with("libmpi_abi."));
  const std::string lineage = lineage_of(symbols, abi);
  const auto needed = elf.strings(DT_NEEDED);
  const bool links_pmix =
      std::any_of(needed.begin(), needed.end(), [](auto name) { return name.starts_with("libpmix."); });
  return {abi, lineage, lineage == "openmpi" || links_pmix};
}

std::string_view mpi_needed_by(const Elf& elf) {
  for (const std::string_view needed : elf.strings(DT_NEEDED)) {
    if (meaning_of(needed.data()).family != Family::none || needed.starts_with("libmpimux_fortran."))
      return needed;
  }
  return {};
}

std::optional<Abi> abi_used_by(const Elf& elf) {
  const std::string_view needed = mpi_needed_by(elf);
  if (needed.starts_with("libmpi_abi.") || needed.starts_with("libmpimux_")) return Abi::standard;
  const Family family = meaning_of({needed.data(), needed.size()}).family;
  if (family == Family::mpich) return Abi::mpich;
  if (family == Family::openmpi) return Abi::openmpi;
  const Symbols symbols(elf);
  if (symbols.mentions("ompi_mpi_") || symbols.mentions("mpi_fortran_")) return Abi::openmpi;
  if (symbols.mentions("MPIR_") || family == Family::ask_contents) return Abi::mpich;
  return std::nullopt;
}

bool calls_mpi(const Elf& elf) {
  const auto symbols = elf.symbols();
  return std::any_of(symbols.begin(), symbols.end(), [](const Elf::Symbol& each) {
    const std::string_view name =
        each.name.substr(each.name.starts_with('P') || each.name.starts_with('p') ? 1 : 0);
    return !each.defined() && (name.starts_with("MPI_") || name.starts_with("mpi_"));
  });
}

}  // namespace mpimux::loader
