// Keeps the ranks' attributes and names apart. In SimGrid, MPI_COMM_WORLD and each predefined datatype are
// one object for all of them.
#include <deque>

#include "simulate/functions.hpp"
#include "simulate/rank.hpp"

namespace mpimux::simulate {
namespace {

// No two ranks get the same keyval, so it is enough that a keyval's functions serve only its own rank.
template <class Handle>
struct Keyval {
  using Copy = int(Handle, int, void*, void*, void*, int*);
  using Delete = int(Handle, int, void*, void*);

  static int copy_if_own(Handle object, int number, void* self, void* value, void* copied, int* flag) {
    const auto& keyval = *static_cast<const Keyval*>(self);
    *flag = 0;
    if (keyval.rank != current_rank() || keyval.copy == nullptr) return MPI_SUCCESS;
    if (reinterpret_cast<std::intptr_t>(keyval.copy) != duplicating_function)
      return keyval.copy(object, number, keyval.state, value, copied, flag);
    *static_cast<void**>(copied) = value;
    *flag = 1;
    return MPI_SUCCESS;
  }

  static int delete_if_own(Handle object, int number, void* value, void* self) {
    const auto& keyval = *static_cast<const Keyval*>(self);
    if (keyval.rank != current_rank() || keyval.remove == nullptr) return MPI_SUCCESS;
    return keyval.remove(object, number, value, keyval.state);
  }

  template <auto create>
  static int make(Copy* copy, Delete* remove, int* number, void* state) {
    static std::deque<Keyval> all;
    all.push_back({current_rank(), copy, remove, state});
    return (simgrid->raising.*create)(copy_if_own, delete_if_own, number, &all.back());
  }

  static constexpr std::intptr_t duplicating_function = 1;

  const Rank* rank;
  Copy* copy;
  Delete* remove;
  void* state;
};

// SimGrid would delete these only once the rank can call MPI no more, and in no order.
std::map<const Rank*, std::vector<int>> keyvals_on_self;

MPI_Comm own_self() { return simgrid->find<MPI_Comm (*)()>("smpi_process_comm_self")(); }

int set_attribute(MPI_Comm comm, int keyval, void* value) {
  const int code = simgrid->raising.Comm_set_attr(comm, keyval, value);
  if (code != MPI_SUCCESS || comm != own_self()) return code;
  std::erase(keyvals_on_self[current_rank()], keyval);
  keyvals_on_self[current_rank()].push_back(keyval);
  return code;
}

bool is_shared(MPI_Comm comm) { return comm == *simgrid->find<MPI_Comm*>("MPI_COMM_WORLD"); }
bool is_shared(MPI_Datatype type) { return type != nullptr && !is_derived(type); }

std::map<std::pair<const Rank*, const void*>, std::string> names;

template <auto set, class Handle>
int set_name(Handle object, const char* name) {
  if (name == nullptr || !is_shared(object)) return (simgrid->raising.*set)(object, name);
  names[{current_rank(), object}] = name;
  return MPI_SUCCESS;
}

template <auto get, class Handle>
int get_name(Handle object, char* name, int* length) {
  const int code = (simgrid->raising.*get)(object, name, length);
  const auto own = names.find({current_rank(), object});
  if (code != MPI_SUCCESS || own == names.end()) return code;
  *length = static_cast<int>(own->second.copy(name, MPI_MAX_OBJECT_NAME - 1));
  name[*length] = '\0';
  return MPI_SUCCESS;
}

}  // namespace

void delete_attributes_of_self() {
  for (auto& keyvals = keyvals_on_self[current_rank()]; !keyvals.empty();) {
    const int keyval = keyvals.back();
    keyvals.pop_back();
    simgrid->quiet.Comm_delete_attr(own_self(), keyval);
  }
}

void separate_shared_objects(Table& functions) {
  functions.Comm_set_attr = functions.Attr_put = set_attribute;
  functions.Comm_create_keyval = functions.Keyval_create = Keyval<MPI_Comm>::make<&Table::Comm_create_keyval>;
  functions.Type_create_keyval = Keyval<MPI_Datatype>::make<&Table::Type_create_keyval>;
  functions.Comm_set_name = set_name<&Table::Comm_set_name>;
  functions.Comm_get_name = get_name<&Table::Comm_get_name>;
  functions.Type_set_name = set_name<&Table::Type_set_name>;
  functions.Type_get_name = get_name<&Table::Type_get_name>;
}

}  // namespace mpimux::simulate
