// Finds code that was built for different MPIs.
#include "loader/one_abi.hpp"

#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/sonames.hpp"

namespace mpimux::loader {
namespace {

// Open MPI's plugins are named mca_*.
bool is_part_of_an_mpi(const std::string& path, const Elf& elf) {
  const auto sonames = elf.strings(DT_SONAME);
  const std::string name = sonames.empty() ? name_in(path) : std::string(sonames[0]);
  return meaning_of(name.c_str()).family != Family::none || name.starts_with("libmpimux_") ||
         name.starts_with("mca_") || name.starts_with("libmca_");
}

const char* builder_of(Abi abi) {
  return abi == Abi::mpich ? "MPICH's ABI" : abi == Abi::openmpi ? "Open MPI's ABI" : "the standard ABI";
}

}  // namespace

void OneAbi::add(const std::string& path, const Elf& elf) {
  const std::string_view needs = mpi_needed_by(elf);
  if (needs.empty() || is_part_of_an_mpi(path, elf) || !calls_mpi(elf)) return;
  const auto abi = abi_used_by(elf);
  if (!abi) return;
  const Module added{path, std::string(needs), *abi};
  if (!first_) first_ = added;
  if (first_->abi == added.abi || first_->needs == added.needs) return;
  const Module& kept = added.abi == Abi::standard ? added : *first_;
  const Module& odd = added.abi == Abi::standard ? *first_ : added;
  throw Failure(odd.path, " was built for ", builder_of(odd.abi), " (it needs ", odd.needs, "), and ",
                kept.path, " for ", builder_of(kept.abi), ", which one process cannot mix. Rebuild ",
                name_in(odd.path),
                kept.abi == Abi::standard ? " with mpimux's mpicc" : " with the other's mpicc", ", or build ",
                name_in(kept.path), " with the mpicc that built it; `mpimux run` switches them either way.");
}

}  // namespace mpimux::loader
