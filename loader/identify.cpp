// Identifies MPIs by their symbols.
#include "loader/identify.hpp"

#include <algorithm>

#include "loader/failure.hpp"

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

Abi abi_of(const Symbols& symbols) {
  if (symbols.defines("MPIR_Dup_fn")) return Abi::mpich;
  // The standard ABI has no Fortran handle conversions, whoever implements it.
  if (symbols.mentions("ompi_mpi_comm_world") && symbols.defines("PMPI_Comm_c2f")) return Abi::openmpi;
  if (symbols.defines("PMPI_Abi_get_version")) return Abi::standard;
  throw Failure("is an MPI whose ABI is neither MPICH's, Open MPI's nor the standard one of MPI 5.0");
}

std::string lineage_of(const Symbols& symbols, Abi abi) {
  if (symbols.mentions("ompi_")) return "openmpi";
  if (symbols.mentions("I_MPI_")) return "intel";
  return abi == Abi::mpich || symbols.mentions("MPIR_") ? "mpich" : "other";
}

}  // namespace

bool is_front(const Elf& elf) { return Symbols(elf).defines(front_marker); }

bool is_part_of_mpimux(const Elf& elf) { return is_front(elf) || Symbols(elf).defines("mpimux_part"); }

Identity identify_mpi(const std::string& path) {
  const Elf elf = Elf::open(path);
  if (!elf.is_library()) throw Failure("is a program or an object file, not a shared library");
  const Symbols symbols(elf);
  if (symbols.defines(front_marker)) throw Failure("is mpimux's own front library, not a back end");
  if (!symbols.defines("PMPI_Init")) throw Failure("is not an MPI library: it does not define PMPI_Init");
  const Abi abi = abi_of(symbols);
  return {abi, lineage_of(symbols, abi)};
}

std::optional<Abi> abi_of_soname(std::string_view soname) {
  if (!soname.starts_with("libmpi")) return std::nullopt;
  if (soname.starts_with("libmpi_abi.")) return Abi::standard;
  if (soname.ends_with(".so.40")) return Abi::openmpi;
  if (soname.ends_with(".so.12") || soname == "libmpi.so.0" || soname == "libmpifort.so.0") return Abi::mpich;
  return std::nullopt;
}

std::optional<Abi> abi_used_by(const Elf& elf) {
  for (const std::string_view needed : elf.strings(DT_NEEDED)) {
    if (const auto abi = abi_of_soname(needed)) return abi;
  }
  const Symbols symbols(elf);
  if (symbols.mentions("ompi_mpi_")) return Abi::openmpi;
  if (symbols.mentions("MPIR_")) return Abi::mpich;
  return std::nullopt;
}

}  // namespace mpimux::loader
