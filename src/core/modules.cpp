// Looks at each library that arrives.
//
// The dynamic linker tells nobody of a plugin. But a program has to look a plugin's functions up before it
// calls them, so its dlsym is watched. A front that a plugin brings in reports here too.
#include "core/modules.hpp"

#include <atomic>
#include <set>
#include <utility>

#include "core/interface.hpp"
#include "loader/failure.hpp"
#include "loader/library.hpp"
#include "loader/one_abi.hpp"

extern "C" {
[[gnu::visibility("hidden")]] void mpimux_watched_lookup();

[[gnu::visibility("hidden")]] void* mpimux_before_lookup(void* /*unused*/) {
  mpimux::core::check_new_modules();
  return reinterpret_cast<void*>(dlsym);
}
}

namespace mpimux::core {
namespace {

using loader::Library;

// The lock of dl_iterate_phdr guards it, and keeps every library in place meanwhile.
struct Modules {
  loader::OneAbi one_abi;
  std::set<std::pair<Elf64_Addr, std::string>> seen;
  unsigned long long arrivals = 0;
};

Modules* modules = nullptr;
std::atomic<bool> is_watching = false;

void look_at(const Library& library) {
  const char* path = *library.path() == '\0' ? program_invocation_name : library.path();
  modules->one_abi.add(path, loader::Elf::loaded(library.object()));
}

void visit_new_modules(void (*visit)(const Library&)) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* visitor) {
        if (std::exchange(modules->arrivals, info->dlpi_adds) == info->dlpi_adds) return 1;
        try {
          for (const Library& each : Library::all()) {
            if (modules->seen.emplace(each.object().l_addr, each.path()).second)
              reinterpret_cast<void (*)(const Library&)>(visitor)(each);
          }
        } catch (const std::exception& error) {
          loader::fail(error.what());
        }
        return 1;
      },
      reinterpret_cast<void*>(visit));
}

// Only those that came with the program, as another thread may still be loading any other.
void watch_lookups() {
#ifndef MPIMUX_PORTABLE
  for (const Library& library : Library::all().front().closure()) {
    if (std::string_view(library.soname()).starts_with("libmpi")) continue;
    bool opens_plugins = false;
    loader::Elf::loaded(library.object()).for_each_import([&](const loader::Elf::Import& import) {
      opens_plugins |= import.symbol.name == "dlopen" && !import.symbol.defined();
    });
    if (opens_plugins)
      library.rebind([](std::string_view name) {
        return name == "dlsym" ? address_of(mpimux_watched_lookup) : nullptr;
      });
  }
#endif
}

}  // namespace

void check_modules() {
  modules = new Modules;
  visit_new_modules(look_at);
}

void watch_for_plugins() {
  visit_new_modules([](const Library& /*back end or wrapper*/) {});
  is_watching = true;
  watch_lookups();
}

void check_new_modules() {
  if (is_watching) visit_new_modules(look_at);
}

}  // namespace mpimux::core
