// Reads the imports of the loaded objects.
#include "front/imports.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>

#include "loader/files.hpp"
#include "loader/identify.hpp"
#include "loader/library.hpp"

namespace mpimux::front {

Imports::Imports() {
  for (const auto& library : loader::Library::all()) {
    if (loader::name_in(library.path()).starts_with("libmpi") || library.object().l_ld == nullptr) continue;
    loader::Elf::loaded(library.object()).for_each_import([&](const loader::Elf::Import& import) {
      if (!import.symbol.defined() && strncasecmp(import.symbol.name.data(), "mpi_", 4) == 0)
        names_.emplace_back(import.symbol.name);
    });
  }
}

bool Imports::operator()(Function function) const {
  const char* wanted = mpi_name(function);
  const std::size_t length = std::strlen(wanted);
  return std::any_of(names_.begin(), names_.end(), [&](const std::string& name) {
    if (strncasecmp(name.c_str(), wanted, length) != 0) return false;
    const std::string_view rest = std::string_view(name).substr(length);
    return rest.empty() || rest == "_" || rest == "__" || rest == "_c" || rest.starts_with("_f08") ||
           rest.starts_with("_c_f08");
  });
}

}  // namespace mpimux::front
