// Any bytes as an ELF file.
#include "loader/elf.hpp"

#include "loader/failure.hpp"
#include "loader/identify.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  const auto elf = mpimux::loader::Elf::from_bytes({data, size});
  mpimux::loader::abi_used_by(elf);
  static_cast<void>(elf.is_library());
  static_cast<void>(elf.contains_text("MVAPICH"));
  static_cast<void>(elf.function_at(0x1100));
  elf.for_each_import([](const auto& /*import*/) {});
  return 0;
} catch (const mpimux::loader::Failure&) {
  return 0;
}
