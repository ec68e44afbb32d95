// Asks libdw, which also finds debug information in a file of its own.
#include "report/source_lines.hpp"

#include <elfutils/libdwfl.h>

#include <map>

#include "loader/files.hpp"

namespace mpimux::report {
namespace {

// Null if it cannot be read. At address 0, so that an offset is an address.
Dwfl_Module* module_of(const std::string& file) {
  static const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                        dwfl_offline_section_address, nullptr};
  static std::map<std::string, std::pair<Dwfl*, Dwfl_Module*>> known;
  const auto [entry, is_new] = known.try_emplace(file);
  auto& [session, module] = entry->second;
  if (is_new && (session = dwfl_begin(&callbacks)) != nullptr) {
    module = dwfl_report_elf(session, file.c_str(), file.c_str(), -1, 0, true);
    dwfl_report_end(session, nullptr, nullptr);
  }
  return module;
}

// Clang leaves out the table by which libdw finds an address's unit.
Dwarf_Line* line_at(Dwfl_Module* module, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit == nullptr) {
    while ((unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr &&
           dwarf_haspc(unit, address - bias) != 1)
      continue;
  }
  return unit == nullptr ? nullptr : dwarf_getsrc_die(unit, address - bias);
}

}  // namespace

std::string source_line(const std::string& file, std::uint64_t return_offset) {
  Dwfl_Module* module = module_of(file);
  Dwarf_Line* line = module == nullptr ? nullptr : line_at(module, return_offset - 1);
  const char* source = line == nullptr ? nullptr : dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  return source == nullptr || dwarf_lineno(line, &number) != 0 || number == 0
             ? ""
             : loader::name_in(source) + ":" + std::to_string(number);
}

}  // namespace mpimux::report
