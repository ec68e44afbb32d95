// Joins the loader, the adapters, emulation and the wrappers into a route.
#include "core/route.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>

#include "abi/integers.hpp"
#include "common/layers.hpp"
#include "common/simulation.hpp"
#include "core/agreement.hpp"
#include "core/jumps.hpp"
#include "core/missing.hpp"
#include "core/modules.hpp"
#include "core/slots.hpp"
#include "core/start.hpp"
#include "core/wrappers.hpp"
#include "emulate/emulate.hpp"
#include "loader/back_end.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "requests/lifetime.hpp"
#include "translate/back_end.hpp"

namespace mpimux::core {
namespace {

using loader::Abi;
using loader::Library;

enum class Progress { not_begun, loading_back_end, loading_wrappers, installed };

// Recursive, because libraries' constructors may call MPI while they are being loaded.
std::recursive_mutex mutex;
Progress progress = Progress::not_begun;
Route* the_route = nullptr;
Library* the_back_end = nullptr;

// A front for prebuilt programs has the standard front below it, and so comes first.
std::vector<Library> fronts() {
  auto found = Library::all();
  std::erase_if(
      found, [](const Library& each) { return !std::string_view(each.soname()).starts_with("libmpimux_"); });
  found.push_back(core_library());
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

translate::BackEndAdapter adapt(const loader::Choice& choice, const Table& functions,
                                const translate::VendorLibrary& library) {
  switch (choice.installation.identity.abi) {
    case Abi::mpich: return translate::adapt_back_end<abi::Mpich>(functions, library);
    case Abi::openmpi: return translate::adapt_back_end<abi::OpenMpi>(functions, library);
    case Abi::simgrid: return translate::adapt_back_end<abi::SimGrid>(functions, library);
    case Abi::standard: break;
  }
  int major = 0;
  int minor = 0;
  functions.Abi_get_version(&major, &minor);
  if (major != MPI_ABI_VERSION) {
    throw loader::Failure(
        choice.refusal("has version " + std::to_string(major) + " of the standard ABI, not version 1"));
  }
  return {functions, {}, new Table(functions), nullptr, [](MPI_Datatype) { return true; }};
}

void lay_out_chains(Route& route, const translate::BackEndAdapter& adapter) {
  emulate::Surroundings surroundings{route.release, {}, adapter.has_datatype};
  for (const Function function : all_functions) {
    if (adapter.functions[function] == nullptr) surroundings.lacking.add(function);
  }
  back_end = adapter.functions;
  fill_missing(route.library);
  const FunctionSet emulated = emulate::add_layers(surroundings);
  requests::add_layers();
  // Simulated ranks have no launcher, and cannot differ.
  if (simulation() == nullptr) {
    add_start_checks(route.library);
    add_agreement(route);
  }
  add_jump_layers();
  link_layers(refill);
  // A wrapper below the adapter could set a handler unseen.
  const bool has_hidden_wrapper = !route.wrappers.empty() && route.wrappers.back().in_vendor_abi;
  if (route.connection.abi != Abi::standard && !has_hidden_wrapper && simulation() == nullptr) allow_jumps();
  for (const Function function : all_functions) {
    route.sources[static_cast<std::size_t>(function)] = emulated.has(function) ? Source::emulation
                                                        : surroundings.lacking.has(function) ? Source::missing
                                                        : back_end[function] == (*route.callee)[function]
                                                            ? Source::direct
                                                            : Source::adapter;
  }
}

// For `mpimux matrix` and `mpimux test`, which have made the file. A rank on another host may not see it.
void leave_evidence(const std::string& library) {
  const auto file = loader::setting(loader::variable::evidence);
  const int descriptor = file.empty() ? -1 : open(file.value.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) return;
  dprintf(descriptor, "%s\n", loader::resolved(library).c_str());
  close(descriptor);
}

loader::Choice simulated_back_end() {
  return {{"simgrid", simulation()->library, {Abi::simgrid, "simgrid", false}, "", ""}, "the simulation"};
}

Library load_real_back_end(const loader::Choice& choice) {
  if (choice.installation.is_simulator()) {
    throw loader::Failure("cannot use ", choice.origin,
                          ": SimGrid runs all ranks in one process. Start the job with ",
                          "`mpimux run -b simgrid -n N -- PROGRAM`, or with mpimux's mpiexec.");
  }
  const Library library = loader::load_back_end(choice, fronts());
  for (const auto& other : loader::other_mpis()) {
    loader::report(loader::concat(
        "warning: a second MPI is in this process: ", other, ", besides the back end ",
        choice.installation.library,
        ". Code that was built for it will misbehave; rebuild that code with mpimux's mpicc."));
  }
  return library;
}

// The simulator loads every module of its ranks itself.
void build(Route& route) {
  const bool is_real = simulation() == nullptr;
  if (is_real) check_modules();
  const auto choice = is_real ? loader::choose_back_end_of_rank() : simulated_back_end();
  const Abi abi = choice.installation.identity.abi;
  route.library = choice.installation.library;
  mpimux_regions.form = abi == Abi::standard ? HandleForm::unknown
                        : abi == Abi::mpich  ? HandleForm::narrow
                                             : HandleForm::addresses;
  route.wrappers = find_wrappers(abi, route.library);

  the_back_end = new Library(is_real ? load_real_back_end(choice) : Library::open(route.library));
  Table functions = is_real ? functions_of(*the_back_end) : simulation()->functions;
  route.release = emulate::release_of(functions, choice.installation.identity.lineage);
  if (abi != Abi::standard && route.release.is_beyond_known_abi()) {
    throw loader::Failure(
        "cannot use ", choice.origin, ": ", route.library,
        " is of a newer major release than any whose ABI this mpimux knows. Set MPI_DLL_NAME to that "
        "MPI's libmpi_abi.so.1, or upgrade mpimux.");
  }
  emulate::repair_in_own_abi(route.release, *the_back_end, functions);
  const translate::VendorLibrary library{find_constant, route.release.level_of_constants()};
  const auto adapter = adapt(choice, functions, library);
  route.callee = adapter.callee;
  route.jumping = adapter.jumping;
  route.connection = {abi, library, adapter.error_codes};
  lay_out_chains(route, adapter);

  progress = Progress::loading_wrappers;
  load_wrappers(route);
  if (is_real) watch_for_plugins();
  leave_evidence(route.library);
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
  if (progress != Progress::not_begun) return *the_route;
  const int saved_errno = errno;
  try {
    progress = Progress::loading_back_end;
    the_route = new Route;  // never destroyed: MPI may be called from exit handlers
    build(*the_route);
    narrate_route(*the_route);
    install(*the_route);
  } catch (const std::bad_alloc&) {
    loader::fail("out of memory while loading the back end.");
  } catch (const std::exception& error) {
    loader::fail(error.what());
  }
  progress = Progress::installed;
  dlerror();
  errno = saved_errno;
  return *the_route;
}

const Connection* connection() {
  const std::lock_guard lock(mutex);
  const Route& built = route();
  return progress == Progress::installed ? &built.connection : nullptr;
}

const Library& back_end_library() {
  route();
  return *the_back_end;
}

const Library& core_library() {
  static const Library library = *Library::if_loaded(Library::containing(&mutex)->path());
  return library;
}

}  // namespace mpimux::core

void* mpimux_resolve(void** slot) {
  using namespace mpimux;
  const std::lock_guard lock(core::mutex);
  if (core::connection() != nullptr) return *slot;
  const Function function = function_of(slot);
  return core::progress == core::Progress::loading_back_end ? core::own_function_of_back_end(function)
                                                            : with_emulation[function];
}
