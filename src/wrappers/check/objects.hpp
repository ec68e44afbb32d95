// The program's handles, other than requests: whether each is valid, and whether it is freed in the end.
// Any thread may call these.
#pragma once

#include "abi/abis.hpp"
#include "wrappers/check/contexts.hpp"
#include "wrappers/check/datatypes.hpp"

namespace mpimux::check {

struct Operation;
struct Window;

struct HandleSort {
  const char* noun;
  std::span<const Constant> constants;  // the null handle first
};

template <class Handle>
extern const HandleSort sort_of;
#define MPIMUX_SORT(name, noun)                     \
  template <>                                       \
  inline constexpr HandleSort sort_of<MPI_##name> { \
    noun, kind::name::constants                     \
  }
MPIMUX_SORT(Comm, "communicator");
MPIMUX_SORT(Datatype, "datatype");
MPIMUX_SORT(Errhandler, "error handler");
MPIMUX_SORT(File, "file");
MPIMUX_SORT(Group, "group");
MPIMUX_SORT(Info, "info object");
MPIMUX_SORT(Message, "message");
MPIMUX_SORT(Op, "reduction operator");
MPIMUX_SORT(Session, "session");
MPIMUX_SORT(Win, "window");
#undef MPIMUX_SORT

struct Object {
  const HandleSort* sort = nullptr;
  int references = 0;  // an MPI may give out one handle several times
  bool is_borrowed = false;
  const Site *made_at = nullptr, *freed_at = nullptr;

  Layout layout{};
  bool is_committed = true;
  std::shared_ptr<Context> context{};
  std::shared_ptr<Window> window{};
  Operation* probe = nullptr;  // of a message
};

inline bool is_predefined(const void* handle) {
  return reinterpret_cast<std::uintptr_t>(handle) < abi::Standard::predefined_limit;
}

// Null unless it was seen being made, and is not freed.
Object* find_object(const void* handle);
// For one that was just made.
Object& object_of(const void* handle);

struct Checked {
  bool is_valid;
  Object* object;
};
// Rejects the call if the handle is null, freed or of another sort.
Checked check_handle(Call& call, const void* handle, const HandleSort& sort, const char* name);
template <class Handle>
Checked check_handle(Call& call, Handle handle, const char* name) {
  return check_handle(call, handle, sort_of<Handle>, name);
}

void note_made(const void* handle, const HandleSort& sort, const Site& site);
void note_freed(const void* handle, const HandleSort& sort, const Site& site);
// The program need not free it.
void borrowed(const void* handle);
// Something that is not followed has this value now.
void forget_object(const void* handle);

void report_leaks();

}  // namespace mpimux::check
