// Stacks wrappers by pointing each one's MPI imports at what lies below it.
#include "core/wrappers.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "common/internal_calls.hpp"
#include "common/layers.hpp"
#include "common/simulation.hpp"
#include "core/internal_calls.hpp"
#include "loader/back_end.hpp"
#include "loader/failure.hpp"
#include "loader/site.hpp"
#include "loader/sonames.hpp"

namespace mpimux::core {
namespace {

using loader::Abi;
using loader::concat;
using loader::Failure;
using loader::Library;

struct Level {
  std::vector<Library> objects;  // the wrapper, and the dependencies that it brought
  Table below;                   // where its PMPI_X goes
  Table top;                     // where its MPI_X goes: its own, else below
  bool in_vendor_abi;
  decltype(Table::Pcontrol) control = nullptr;
};

// Complete before any wrapper's dlsym is rebound, and never changed after.
std::list<Level>& levels() {
  static auto& all = *new std::list<Level>;
  return all;
}

Failure refusal(const std::string& path, std::string_view cause) {
  return Failure("cannot use the wrapper ", loader::Setting{loader::variable::wrappers, path}.quoted(),
                 ": it ", cause);
}

Wrapper inspect(const std::string& path, Abi back_end_abi, const std::string& back_end_path) {
  const auto elf = loader::Elf::open(path);
  if (loader::is_front(elf)) throw refusal(path, "is mpimux's own front library. Leave it out.");
  if (loader::Installation::of_library(path).fault.empty())
    throw refusal(path, "is an MPI. Name it in MPI_DLL_NAME instead.");
  const Abi abi = loader::abi_used_by(elf).value_or(Abi::standard);
  if (abi != Abi::standard && abi != back_end_abi) {
    throw refusal(path, concat("was built for the ", name_of(abi), " ABI, and the back end ", back_end_path,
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

void* target_of(const Level& level, std::string_view name, const Table& for_mpi_names) {
  if (const auto function = find_function(name))
    return name[0] == 'P' ? level.below[*function] : for_mpi_names[*function];
  return level.in_vendor_abi && loader::is_mpi_symbol(name) ? back_end_library().find(name.data()) : nullptr;
}

// Takes the place of dlsym in wrappers, some of which find the next function with RTLD_NEXT.
void* find_for_wrapper(void* handle, const char* name) {
  if (handle != RTLD_NEXT && handle != RTLD_DEFAULT) return dlsym(handle, name);
  const void* caller = __builtin_return_address(0);
  const auto holds_caller = [&](const Library& object) { return object.contains(caller); };
  for (const Level& level : levels()) {
    if (std::none_of(level.objects.begin(), level.objects.end(), holds_caller)) continue;
    if (void* target = target_of(level, name, handle == RTLD_NEXT ? level.below : level.top)) return target;
    void* global = dlsym(RTLD_DEFAULT, name);
    return global != nullptr || handle == RTLD_NEXT ? global : level.objects.front().find(name);
  }
  return dlsym(RTLD_DEFAULT, name);
}

// A constructor's dlsym runs before it can be rebound, and finds the front or the back end. Calling
// what it found would skip the wrappers below, or loop for ever.
void correct_early_lookups(const Level& level, const Library& object) {
  std::unordered_map<void*, void*> better;
  for (const Function function : all_functions) {
    for (const char* name : {mpi_name(function), pmpi_name(function)}) {
      better[core_library().find(name)] = level.below[function];
      if (level.in_vendor_abi) better[back_end_library().find(name)] = level.below[function];
    }
  }
  object.rewrite_pointers([&](void* pointer) {
    const auto found = better.find(pointer);
    return found == better.end() ? nullptr : found->second;
  });
}

void rebind(const Level& level, const Library& object) {
  bool looks_up = false;
  object.rebind([&](std::string_view name) -> void* {
    looks_up |= name == "dlsym";
    return nullptr;
  });
  if (looks_up) correct_early_lookups(level, object);
  object.rebind([&](std::string_view name) {
    return name == "dlsym" ? address_of(find_for_wrapper) : target_of(level, name, level.top);
  });
}

// Tools seldom pass MPI_Pcontrol on, yet it is meant for all of them. So each gets it from here, and its own
// PMPI_Pcontrol goes nowhere. Nothing tells how many arguments follow the level, so this passes on all that
// fit in the registers and in eight words of the stack.
template <class... Arguments>
[[gnu::no_sanitize_address]] int control_all(int level, Arguments... further) {
  int code = MPI_SUCCESS;
  for (auto each = levels().rbegin(); each != levels().rend(); ++each) {
    if (each->control != nullptr && code == MPI_SUCCESS) code = each->control(level, further...);
  }
  return code == MPI_SUCCESS ? internal_calls.Pcontrol(level) : code;
}

template <std::size_t... nth>
void* control_with_arguments(std::index_sequence<nth...> /*indices*/) {
  constexpr std::size_t floating_point_registers = 8;
  return address_of(
      control_all<std::conditional_t<(nth < floating_point_registers), double, std::intptr_t>...>);
}

int control_nothing(const int /*level*/, ...) { return MPI_SUCCESS; }

void share_control(Table& standard_side, Table& vendor_side, const Table& unwrapped) {
  const auto controlled = [](const Level& level) { return level.top.Pcontrol != level.below.Pcontrol; };
  if (std::none_of(levels().begin(), levels().end(), controlled)) return;
  for (Level& level : levels()) {
    if (controlled(level)) level.control = level.top.Pcontrol;
    level.below.Pcontrol = control_nothing;
  }
  vendor_side.Pcontrol = unwrapped.Pcontrol;
  standard_side[Function::Pcontrol] = control_with_arguments(std::make_index_sequence<8 + 5 + 8>{});
}

template <auto entry, class Result, class... Arguments>
void* through_slot(Result (* /*signature*/)(Arguments...)) {
  return address_of(+[](Arguments... arguments) { return (below_wrappers.*entry)(arguments...); });
}
template <auto entry>
void* through_slot(decltype(Table::Pcontrol) /*signature*/) {
  return address_of(with_emulation.Pcontrol);
}

// Nobody fills a wrapper's imports again, so those whose path may change lead through a slot.
Table bottom_of_wrappers(const Route& route) {
  Table bottom{};
#define MPIMUX_FUNCTION(name) bottom[Function::name] = through_slot<&Table::name>(bottom.name);
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
  for (const Function function : all_functions) {
    // For a wrapper's constructor.
    below_wrappers[function] = with_emulation[function];
    if (!may_change(function) && route.jumping[function] == nullptr)
      bottom[function] = with_emulation[function];
  }
  return bottom;
}

// The program calls such a tool, and the tool's call of PMPI_X stands for the program's.
bool is_interposed(Function function) {
  void* first = dlsym(RTLD_DEFAULT, mpi_name(function));
  const auto owner = first == nullptr ? std::nullopt : Library::containing(first);
  return owner && !std::string_view(owner->soname()).starts_with("libmpimux_") &&
         !loader::meaning_of(owner->soname()).is_c_library;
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
  levels().push_back({library->closure(present), below, table, wrapper.in_vendor_abi});
  loader::narrate("wrapper ", wrapper.path, " takes ", std::to_string(wrapper.defines.count()), " functions",
                  wrapper.in_vendor_abi ? ", on the back end's side of the adapter" : "");
}

}  // namespace

Table below_wrappers;

std::vector<Wrapper> find_wrappers(Abi back_end_abi, const std::string& back_end_path) {
  const auto list = loader::setting(loader::variable::wrappers);
  if (list.empty()) return {};
  std::vector<Wrapper> wrappers;
  for (const auto& path : loader::find_libraries(list, loader::own_library_folder() + "/mpimux/wrappers")) {
    wrappers.push_back(inspect(path, back_end_abi, back_end_path));
  }
  std::stable_partition(wrappers.begin(), wrappers.end(),
                        [](const Wrapper& each) { return !each.in_vendor_abi; });
  return wrappers;
}

void load_wrappers(Route& route) {
  if (route.wrappers.empty()) return;
  const Table bottom = bottom_of_wrappers(route);
  const Table unwrapped = *route.callee;
  Table standard_side = bottom;
  Table vendor_side = unwrapped;
  for (auto wrapper = route.wrappers.rbegin(); wrapper != route.wrappers.rend(); ++wrapper)
    load(*wrapper, wrapper->in_vendor_abi ? vendor_side : standard_side);
  share_control(standard_side, vendor_side, unwrapped);
  for (const Function function : all_functions) {
    if (standard_side[function] == bottom[function]) continue;
    route.wrapped[function] = standard_side[function];
    if (simulation() == nullptr && is_interposed(function)) route.interposed.add(function);
  }
  for (const Level& level : levels()) {
    for (const Library& object : level.objects) rebind(level, object);
  }
  if (route.wrappers.back().in_vendor_abi) hide_internal_calls(*route.callee, unwrapped, vendor_side);
}

}  // namespace mpimux::core
