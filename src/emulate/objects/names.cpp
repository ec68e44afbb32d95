// The names of handles that the back end does not have, or cannot name.
#include <cstring>
#include <map>
#include <string>

#include "abi/abis.hpp"
#include "emulate/support.hpp"

namespace mpimux::emulate {
namespace {

// The bound markers are mpimux's own (mpimux/legacy.h), and a sized logical may be an integer to the back
// end.
struct OwnNames {
  std::mutex mutex;
  std::map<MPI_Datatype, std::string> by_type{{MPI_LB, "MPI_LB"},
                                              {MPI_UB, "MPI_UB"},
                                              {MPI_LOGICAL1, "MPI_LOGICAL1"},
                                              {MPI_LOGICAL2, "MPI_LOGICAL2"},
                                              {MPI_LOGICAL4, "MPI_LOGICAL4"},
                                              {MPI_LOGICAL8, "MPI_LOGICAL8"}};
};

void give(const char* text, char* name, int* length) {
  require_pointers(name, length);
  *length = static_cast<int>(stpcpy(name, text) - name);
}

void get_type_name(decltype(Table::Type_get_name) next, MPI_Datatype type, char* name, int* length) {
  std::unique_lock lock(the<OwnNames>().mutex);
  const auto found = the<OwnNames>().by_type.find(type);
  const bool is_ours = found != the<OwnNames>().by_type.end();
  const std::string text = is_ours ? found->second : "";
  lock.unlock();
  if (is_ours) return give(text.c_str(), name, length);
  // A datatype that the back end lacks is the null datatype there.
  if (type == MPI_DATATYPE_NULL || !surroundings().has_datatype(type))
    return give("MPI_DATATYPE_NULL", name, length);
  check(next(type, name, length));
}

}  // namespace

void supply_names() {
  wrap(Stage::emulation, with_emulation.Type_get_name,
       [](auto... arguments) { get_type_name(arguments...); });
  wrap(Stage::emulation, with_emulation.Type_set_name, [](auto next, MPI_Datatype type, const char* name) {
    auto& names = the<OwnNames>();
    if (name == nullptr || !names.by_type.contains(type)) return check(next(type, name));
    const std::lock_guard lock(names.mutex);
    names.by_type[type] = std::string_view(name).substr(0, MPI_MAX_OBJECT_NAME - 1);
  });
}

void name_duplicated_datatypes() {
#define MPIMUX_NAMED(type) {type, #type}
  the<OwnNames>().by_type.insert(
      {MPIMUX_NAMED(MPI_LOGICAL), MPIMUX_NAMED(MPI_INTEGER), MPIMUX_NAMED(MPI_COMPLEX),
       MPIMUX_NAMED(MPI_DOUBLE_PRECISION), MPIMUX_NAMED(MPI_DOUBLE_COMPLEX), MPIMUX_NAMED(MPI_CHARACTER),
       MPIMUX_NAMED(MPI_2REAL), MPIMUX_NAMED(MPI_2DOUBLE_PRECISION), MPIMUX_NAMED(MPI_2INTEGER)});
#undef MPIMUX_NAMED
}

void name_null_handles() {
  wrap(Stage::repair, with_emulation.Comm_get_name, [](auto next, MPI_Comm comm, char* name, int* length) {
    return comm != MPI_COMM_NULL ? next(comm, name, length)
                                 : guarded([&] { give("MPI_COMM_NULL", name, length); });
  });
  wrap(Stage::repair, with_emulation.Win_get_name, [](auto next, MPI_Win win, char* name, int* length) {
    return win != MPI_WIN_NULL ? next(win, name, length)
                               : guarded([&] { give("MPI_WIN_NULL", name, length); });
  });
}

}  // namespace mpimux::emulate
