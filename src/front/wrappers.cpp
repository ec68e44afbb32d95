// Stacks wrappers by pointing each one's MPI imports at the layer below it.
#include "front/wrappers.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "front/route.hpp"
#include "front/unseen.hpp"
#include "loader/back_end.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::front {
namespace {

using loader::Abi;
using loader::concat;
using loader::Failure;
using loader::Library;

struct Layer {
  std::vector<Library> objects;  // the wrapper, and the dependencies that it brought
  Table below;                   // where its PMPI_X goes
  Table top;                     // where its MPI_X goes: its own, else below
  bool in_vendor_abi;
  decltype(Table::Pcontrol) control = nullptr;
};

// Complete before any wrapper's dlsym is rebound, and never changed after.
std::list<Layer>& layers() {
  static auto& all = *new std::list<Layer>;
  return all;
}

Failure refusal(const std::string& path, std::string_view cause) {
  return Failure("cannot use the wrapper ", loader::Setting{loader::variable::wrappers, path}.quoted(),
                 ": it ", cause);
}

Wrapper inspect(const std::string& path, Abi back_end_abi, const std::string& back_end) {
  const auto elf = loader::Elf::open(path);
  if (loader::is_front(elf)) throw refusal(path, "is mpimux's own front library. Leave it out.");
  if (loader::Installation::of_library(path).fault.empty())
    throw refusal(path, "is an MPI. Name it in MPI_DLL_NAME instead.");
  const Abi abi = loader::abi_used_by(elf).value_or(Abi::standard);
  if (abi != Abi::standard && abi != back_end_abi) {
    throw refusal(path, concat("was built for the ", name_of(abi), " ABI, and the back end ", back_end,
                               " has the ", name_of(back_end_abi),
                               " ABI. Rebuild it with mpimux's mpicc, and it serves every back end."));
  }
  Wrapper wrapper{path, abi != Abi::standard, {}};
  for (const auto& symbol : elf.symbols()) {
    const auto function =
        symbol.defined() && symbol.name.starts_with("MPI_") ? find_function(symbol.name) : std::nullopt;
    if (function) wrapper.defines.add(*function);
  }
  if (wrapper.defines.none()) {
    throw refusal(
        path,
        "exports no MPI_ function. Check that it is the right file, and that C++ definitions include mpi.h.");
  }
  return wrapper;
}

void* target_of(const Layer& layer, std::string_view name, const Table& for_mpi_names) {
  if (const auto function = find_function(name))
    return name[0] == 'P' ? layer.below[*function] : for_mpi_names[*function];
  return layer.in_vendor_abi && loader::is_mpi_symbol(name) ? back_end().find(name.data()) : nullptr;
}

// Takes the place of dlsym in wrappers, some of which find the next layer with RTLD_NEXT.
void* find_for_wrapper(void* handle, const char* name) {
  if (handle != RTLD_NEXT && handle != RTLD_DEFAULT) return dlsym(handle, name);
  const void* caller = __builtin_return_address(0);
  const auto holds_caller = [&](const Library& object) { return object.contains(caller); };
  for (const Layer& layer : layers()) {
    if (std::none_of(layer.objects.begin(), layer.objects.end(), holds_caller)) continue;
    if (void* target = target_of(layer, name, handle == RTLD_NEXT ? layer.below : layer.top)) return target;
    void* global = dlsym(RTLD_DEFAULT, name);
    return global != nullptr || handle == RTLD_NEXT ? global : layer.objects.front().find(name);
  }
  return dlsym(RTLD_DEFAULT, name);
}

// A constructor's dlsym runs before it can be rebound, and finds the front or the back end. Calling
// what it found would skip the layers below, or loop for ever.
void correct_early_lookups(const Layer& layer, const Library& object) {
  std::unordered_map<void*, void*> better;
  for (const Function function : all_functions) {
    for (const char* name : {mpi_name(function), pmpi_name(function)}) {
      better[core().find(name)] = layer.below[function];
      if (layer.in_vendor_abi) better[back_end().find(name)] = layer.below[function];
    }
  }
  object.rewrite_pointers([&](void* pointer) {
    const auto found = better.find(pointer);
    return found == better.end() ? nullptr : found->second;
  });
}

void rebind(const Layer& layer, const Library& object) {
  bool looks_up = false;
  object.rebind([&](std::string_view name) -> void* {
    looks_up |= name == "dlsym";
    return nullptr;
  });
  if (looks_up) correct_early_lookups(layer, object);
  object.rebind([&](std::string_view name) {
    return name == "dlsym" ? address_of(find_for_wrapper) : target_of(layer, name, layer.top);
  });
}

// Tools seldom pass MPI_Pcontrol on, yet it is meant for all of them. So each gets it from here, and its
// own PMPI_Pcontrol goes nowhere. Only the level is passed on.
int control_all(const int level, ...) {
  int code = MPI_SUCCESS;
  for (auto layer = layers().rbegin(); layer != layers().rend(); ++layer) {
    if (layer->control != nullptr && code == MPI_SUCCESS) code = layer->control(level);
  }
  return code == MPI_SUCCESS ? own.Pcontrol(level) : code;
}

int control_nothing(const int /*level*/, ...) { return MPI_SUCCESS; }

// A lone tool keeps the plain path, and with it the call's further arguments.
void share_control(Route& route, Table& vendor_side, const Table& native) {
  const auto controlled = [](const Layer& layer) { return layer.top.Pcontrol != layer.below.Pcontrol; };
  if (std::count_if(layers().begin(), layers().end(), controlled) < 2) return;
  for (Layer& layer : layers()) {
    if (controlled(layer)) layer.control = layer.top.Pcontrol;
    layer.below.Pcontrol = control_nothing;
  }
  vendor_side.Pcontrol = native.Pcontrol;
  route.targets.mpi.Pcontrol = control_all;
}

// Puts the wrapper on top of `table`.
void load(const Wrapper& wrapper, Table& table) {
  const auto present = Library::all();
  std::optional<Library> library;
  try {
    library = Library::open(wrapper.path);
  } catch (const Failure& failure) {
    throw refusal(wrapper.path, concat(failure.what(), ". Repair it, or leave it out."));
  }
  if (std::find(present.begin(), present.end(), *library) != present.end()) {
    throw refusal(wrapper.path,
                  "is also linked in or preloaded, and would see each call twice. Use one way only.");
  }
  const Table below = table;
  for (const Function function : all_functions) {
    if (wrapper.defines.has(function)) table[function] = library->find(mpi_name(function));
  }
  layers().push_back({library->closure(present), below, table, wrapper.in_vendor_abi});
  loader::narrate("wrapper ", wrapper.path, " takes ", std::to_string(wrapper.defines.count()), " functions",
                  wrapper.in_vendor_abi ? ", on the back end's side of the adapter" : "");
}

}  // namespace

std::vector<Wrapper> find_wrappers(Abi back_end_abi, const std::string& back_end) {
  const auto list = loader::setting(loader::variable::wrappers);
  if (list.empty()) return {};
  std::vector<Wrapper> wrappers;
  for (const auto& path :
       loader::find_libraries(list, loader::parent_of(core().path()) + "/mpimux/wrappers")) {
    wrappers.push_back(inspect(path, back_end_abi, back_end));
  }
  std::stable_partition(wrappers.begin(), wrappers.end(),
                        [](const Wrapper& each) { return !each.in_vendor_abi; });
  return wrappers;
}

void load_wrappers(Route& route, const Table& native, Table* callee) {
  if (route.wrappers.empty()) return;
  Table vendor_side = native;
  for (const Function function : all_functions) {
    if (route.movable.has(function)) route.targets.mpi[function] = own[function];
  }
  for (auto wrapper = route.wrappers.rbegin(); wrapper != route.wrappers.rend(); ++wrapper) {
    load(*wrapper, wrapper->in_vendor_abi ? vendor_side : route.targets.mpi);
  }
  share_control(route, vendor_side, native);
  for (const Function function : all_functions) {
    if (route.targets.mpi[function] == stub_of(function, true))
      route.targets.mpi[function] = route.targets.pmpi[function];
  }
  for (const Layer& layer : layers()) {
    for (const Library& object : layer.objects) rebind(layer, object);
  }
  if (route.wrappers.back().in_vendor_abi) hide_own_calls(*callee, native, vendor_side);
}

}  // namespace mpimux::front
