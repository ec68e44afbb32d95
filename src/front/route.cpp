// Joins the loader, the adapters, emulation and the wrappers into a route.
#include "front/route.hpp"

#include <cerrno>
#include <mutex>

#include "emulate/emulate.hpp"
#include "front/imports.hpp"
#include "front/missing.hpp"
#include "front/shortcuts.hpp"
#include "front/start.hpp"
#include "front/wrappers.hpp"
#include "loader/back_end.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/launcher.hpp"
#include "translate/back_end.hpp"

namespace mpimux::front {
namespace {

using loader::Abi;
using loader::Library;

enum class Stage { not_begun, loading_back_end, loading_wrappers, installed };

// Recursive, because libraries' constructors may call MPI while they are being loaded.
std::recursive_mutex mutex;
Stage stage = Stage::not_begun;
Route* the_route = nullptr;
Library* the_back_end = nullptr;

std::vector<Library> fronts() {
  auto found = Library::all();
  std::erase_if(found, [](const Library& each) {
    return each != core() && !loader::name_in(each.path()).starts_with("libmpimux_");
  });
  return found;
}

Table functions_of(const Library& library) {
  Table table{};
  for (const Function function : all_functions) {
    void* address = library.find(pmpi_name(function));
    // Open MPI 4.1 has the persistent collectives as extensions.
    if (address == nullptr && std::string_view(mpi_name(function)).ends_with("_init"))
      address = library.find(loader::concat("PMPIX", mpi_name(function) + 3).c_str());
    // A back end that itself depends on this library would otherwise call itself for ever.
    table[function] = address == stub_of(function, true) ? nullptr : address;
  }
  return table;
}

// A prebuilt program has its own copies of Open MPI's objects, and the library then uses those.
void* find_constant(const char* symbol) {
  void* own_definition = the_back_end->find(symbol);
  void* global = own_definition != nullptr && std::string_view(symbol).starts_with("ompi_")
                     ? dlsym(RTLD_DEFAULT, symbol)
                     : nullptr;
  return global != nullptr ? global : own_definition;
}

translate::BackEndAdapter adapt(const loader::Choice& choice, const Table& native) {
  switch (choice.installation.identity.abi) {
    case Abi::mpich: return translate::adapt_back_end<abi::Mpich>(native, find_constant);
    case Abi::openmpi: return translate::adapt_back_end<abi::OpenMpi>(native, find_constant);
    case Abi::standard: break;
  }
  int major = 0;
  int minor = 0;
  native.Abi_get_version(&major, &minor);
  if (major != MPI_ABI_VERSION) {
    throw loader::Failure(
        choice.refusal("has version " + std::to_string(major) + " of the standard ABI, not version 1"));
  }
  return {native, nullptr, nullptr, [](MPI_Datatype) { return true; }};
}

void reroute(Function function, void* target) {
  const std::lock_guard lock(mutex);
  close_shortcut(function);
  Slots& targets = the_route->targets;
  const bool wrapped = targets.mpi[function] != targets.pmpi[function];
  publish(mpimux_slots.pmpi[function], targets.pmpi[function] = target);
  if (!wrapped) publish(mpimux_slots.mpi[function], targets.mpi[function] = target);
}

void fill_gaps(Route& route, const Table& native, const translate::BackEndAdapter& adapter,
               const Imports& imports) {
  emulate::Surroundings surroundings{
      .lacking = {},
      // MPICH 5.0, the first release with the standard ABI, is the first that takes them all.
      .has_hollow_large_counts = route.abi == "mpich" && native.Abi_get_fortran_booleans == nullptr,
      .has_hollow_requests = route.abi == "mpich",
      .is_one_program = !loader::launched_several_programs(),
      .imports = imports,
      .has_datatype = adapter.has_datatype,
      .reroute = reroute};
  for (const Function function : all_functions) {
    if (adapter.functions[function] == nullptr) surroundings.lacking.add(function);
    route.needs_emulation |= native[function] == nullptr && imports(function);
  }
  // Open MPI 5 has these, but matches their messages without regard to the communicator.
  for (const Function function : {Function::Psend_init, Function::Precv_init, Function::Pready,
                                  Function::Pready_list, Function::Pready_range, Function::Parrived}) {
    if (route.abi == "openmpi") surroundings.lacking.add(function);
  }
  Table table = adapter.functions;
  fill_missing(table, route.library);
  const auto& supplied = emulate::supply(table, surroundings);
  route.movable = supplied.movable;
  route.targets.pmpi = supplied.functions;
  guard_start(route.targets.pmpi, route.library);
  for (const Function function : all_functions) {
    route.source(function) = supplied.emulated.has(function)       ? Source::emulation
                             : surroundings.lacking.has(function)  ? Source::missing
                             : table[function] == native[function] ? Source::direct
                                                                   : Source::adapter;
    own[function] = route.movable.has(function) ? stub_of(function, true) : route.targets.pmpi[function];
  }
  route.targets.mpi = route.targets.pmpi;
}

translate::BackEndAdapter build(Route& route) {
  const auto choice = loader::choose_back_end(loader::setting(loader::variable::back_end));
  const auto& identity = choice.installation.identity;
  route.library = choice.installation.library;
  route.lineage = identity.lineage;
  route.abi = name_of(identity.abi);
  route.wrappers = find_wrappers(identity.abi, route.library);

  const Imports imports;
  the_back_end = new Library(loader::load_back_end(choice, fronts()));
  for (const auto& other : loader::other_mpis(*the_back_end)) {
    loader::report(loader::concat(
        "warning: a second MPI is in this process: ", other, ", besides the back end ", route.library,
        ". Code that was built for it will misbehave; rebuild that code with mpimux's mpicc."));
  }
  const Table& native = route.native = functions_of(*the_back_end);
  const auto adapter = adapt(choice, native);
  fill_gaps(route, native, adapter, imports);

  stage = Stage::loading_wrappers;
  load_wrappers(route, native, adapter.callee);
  return adapter;
}

void install(const Route& route, const translate::BackEndAdapter& adapter) {
  for (const Function function : all_functions)
    publish(mpimux_slots.pmpi[function], route.targets.pmpi[function]);
  for (const Function function : all_functions)
    publish(mpimux_slots.mpi[function], route.targets.mpi[function]);
  if (adapter.callee == nullptr) return;
  FunctionSet only_adapted;
  for (const Function function : all_functions) {
    if (route.targets.mpi[function] == adapter.functions[function]) only_adapted.add(function);
  }
  offer_shortcuts(
      {route.abi.c_str(), adapter.callee, &own, find_constant, adapter.error_codes, only_adapted});
}

void narrate_route(const Route& route) {
  const auto count = [&](Source source) {
    return std::to_string(std::count(route.sources.begin(), route.sources.end(), source));
  };
  loader::narrate("route: ", count(Source::direct), " functions direct, ", count(Source::adapter),
                  " through the adapter, ", count(Source::emulation), " emulated, ", count(Source::missing),
                  " missing");
}

// For a call that the back end's constructors make before their imports are rebound.
void* own_function_of_back_end(Function function) {
  const auto library = Library::if_loaded(the_route->library.c_str());
  void* address = library ? library->find(pmpi_name(function)) : nullptr;
  if (address == nullptr)
    loader::fail(loader::concat(mpi_name(function), " was called while the back end was being loaded."));
  return address;
}

}  // namespace

const Route& route() {
  const std::lock_guard lock(mutex);
  if (stage != Stage::not_begun) return *the_route;
  const int saved_errno = errno;
  try {
    stage = Stage::loading_back_end;
    the_route = new Route;  // never destroyed: MPI may be called from exit handlers
    const auto adapter = build(*the_route);
    narrate_route(*the_route);
    install(*the_route, adapter);
  } catch (const std::bad_alloc&) {
    loader::fail("out of memory while loading the back end.");
  } catch (const std::exception& error) {
    loader::fail(error.what());
  }
  stage = Stage::installed;
  dlerror();
  errno = saved_errno;
  return *the_route;
}

const Library& back_end() {
  route();
  return *the_back_end;
}

const Library& core() {
  static const Library library = *Library::if_loaded(Library::containing(&mutex)->path());
  return library;
}

}  // namespace mpimux::front

void* mpimux_resolve(void** slot) {
  using namespace mpimux;
  const std::lock_guard lock(front::mutex);
  const Route& route = front::route();
  const auto index = static_cast<std::size_t>(slot - reinterpret_cast<void**>(&mpimux_slots));
  const auto function = static_cast<Function>(index % function_count);
  if (front::stage == front::Stage::loading_back_end) return front::own_function_of_back_end(function);
  return front::stage == front::Stage::installed ? *slot : route.targets.pmpi[function];
}
