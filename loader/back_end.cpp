// Loads a back end, and rebinds it and its plugins.
#include "loader/back_end.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>

#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/sonames.hpp"

namespace mpimux::loader {
namespace {

struct Loaded {
  Library library;
  std::vector<Library> fronts;
  std::vector<Library> settled;  // the fronts, and the back end with its dependencies
  std::vector<Library> strays;   // another Open MPI's helper libraries, which the program names itself
  std::recursive_mutex mutex;
};

Loaded* loaded = nullptr;

void* open_plugin(const char* path, int flags);

std::vector<Library> stray_helpers() {
  auto found = Library::all();
  std::erase_if(found, [](const Library& each) {
    const std::string name = name_in(each.path());
    return (!name.starts_with("libopen-pal.") && !name.starts_with("libopen-rte.")) ||
           std::find(loaded->settled.begin(), loaded->settled.end(), each) != loaded->settled.end();
  });
  return found;
}

// Such helpers are in the global scope, where the back end would bind to them before its own.
bool is_shadowed(const char* symbol) {
  return std::any_of(loaded->strays.begin(), loaded->strays.end(),
                     [&](const Library& stray) { return stray.contains(dlsym(RTLD_DEFAULT, symbol)); });
}

void isolate(const Library& object) {
  // Only Open MPI has plugins that call MPI. Elsewhere dlopen must keep its caller, whose run path it uses.
  void* const opener = loaded->library.find("opal_dl_open");
  const bool opens_plugins = opener != nullptr && object.contains(opener);
  object.rebind([&](std::string_view name) -> void* {
    if (opens_plugins && name == "dlopen") return reinterpret_cast<void*>(open_plugin);
    return is_mpi_symbol(name) || is_shadowed(name.data()) ? loaded->library.find(name.data()) : nullptr;
  });
}

// Open MPI 4.1's plugins need the back end in the global scope, and RTLD_GLOBAL puts it there. A module of
// the program's that is loaded later would then bind to its MPI_ names, unless the fronts stand before it.
void publish_fronts() {
  for (const Library& front : loaded->fronts) dlopen(front.path(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

void* open_plugin(const char* path, int flags) {
  static std::once_flag published;
  if ((flags & RTLD_GLOBAL) != 0) std::call_once(published, publish_fronts);
  void* handle = dlopen(path, flags);
  if (handle == nullptr || path == nullptr) return handle;
  try {
    const auto objects = Library(handle).closure(loaded->settled);
    // Two threads must not change the protection of one page at once.
    const std::lock_guard lock(loaded->mutex);
    std::for_each(objects.begin(), objects.end(), isolate);
  } catch (const std::exception& error) {
    fail(error.what());
  }
  dlerror();  // our own failed look-ups are not the caller's
  return handle;
}

void preload() {
  const Setting list = setting(variable::preload);
  for (const auto& path : find_libraries(list)) {
    narrate("preloading ", path);
    try {
      Library::open(path, RTLD_GLOBAL);
    } catch (const Failure& failure) {
      throw Failure("cannot use ", list.quoted(), ": ", path, " ", failure.what(),
                    ". Repair it, or leave it out.");
    }
  }
}

}  // namespace

bool is_mpi_symbol(std::string_view name) {
  if (name.starts_with('P')) name.remove_prefix(1);
  return name.starts_with("MPI_") || name.starts_with("MPIX_");
}

Library load_back_end(const Choice& choice, const std::vector<Library>& fronts) {
  const FloatingPointTrapsOff traps_off;
  preload();
  try {
    loaded = new Loaded{Library::open(choice.installation.library), fronts, {}, {}, {}};
  } catch (const Failure& failure) {
    throw Failure(choice.refusal(failure.what()));
  }
  loaded->settled = loaded->library.closure(fronts);
  loaded->strays = stray_helpers();
  std::for_each(loaded->settled.begin(), loaded->settled.end(), isolate);
  loaded->settled.insert(loaded->settled.end(), fronts.begin(), fronts.end());
  return loaded->library;
}

std::vector<std::string> other_mpis() {
  std::vector<std::string> paths;
  for (const Library& library : Library::all()) {
    // A front may have been loaded under an MPI's path, but keeps its own soname.
    if (meaning_of(library.soname()).is_c_library &&
        std::find(loaded->settled.begin(), loaded->settled.end(), library) == loaded->settled.end())
      paths.push_back(resolved(library.path()));
  }
  return paths;
}

}  // namespace mpimux::loader
