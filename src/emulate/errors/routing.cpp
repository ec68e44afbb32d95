// Takes an error that belongs to no object to MPI_COMM_SELF (MPI 5.0, section 9.3), where the back end raises
// it on the world. While MPI_COMM_SELF has a handler of its own, the world has a stand-in that passes such
// errors on.
//
// While MPI_COMM_SELF has the default handler they stay with the world, on which older programs rely.
#include <map>

#include "common/scoped_value.hpp"
#include "dispatch/thunks.hpp"
#include "emulate/support.hpp"

namespace mpimux::emulate {
namespace {

struct Handlers {
  std::recursive_mutex mutex;
  std::map<MPI_Errhandler, MPI_Comm_errhandler_function*> functions;
  // Both are kept for good, since communicators inherit a stand-in.
  std::map<MPI_Errhandler, MPI_Errhandler> stand_in_for, meant_by;
  MPI_Comm spare = MPI_COMM_NULL;

  // Only a communicator can call a predefined handler, or give out a new reference to a handler.
  MPI_Comm holder_of(MPI_Errhandler handler) {
    if (spare == MPI_COMM_NULL) check(back_end.Comm_split(MPI_COMM_SELF, 0, 0, &spare));
    check(back_end.Comm_set_errhandler(spare, handler));
    return spare;
  }
};

LateRoute marking;
thread_local bool is_without_object = false;

void pass_on(MPI_Comm* comm, int* code, Unused third, Unused fourth, Unused, Unused, MPI_Errhandler meant) {
  const bool is_for_self = is_without_object;
  const ScopedValue in_handler(is_without_object, false);
  std::unique_lock lock(the<Handlers>().mutex);
  MPI_Comm_errhandler_function* function = the<Handlers>().functions[meant];
  if (!is_for_self && function == nullptr) {
    back_end.Comm_call_errhandler(the<Handlers>().holder_of(meant), *code);
    return;
  }
  lock.unlock();
  if (is_for_self) {
    back_end.Comm_call_errhandler(MPI_COMM_SELF, *code);
  } else {
    function(comm, code, third, fourth);
  }
}

MPI_Errhandler stand_in_for(MPI_Errhandler meant) {
  auto& all = the<Handlers>();
  if (all.stand_in_for.contains(meant)) return all.stand_in_for[meant];
  void* thunk = make_thunk(address_of(pass_on), meant);
  require(thunk != nullptr, MPI_ERR_NO_MEM);
  auto* made = result_of<MPI_Errhandler>(back_end.Comm_create_errhandler,
                                         reinterpret_cast<MPI_Comm_errhandler_function*>(thunk));
  all.meant_by[made] = result_of<MPI_Errhandler>(back_end.Comm_get_errhandler, all.holder_of(meant));
  return all.stand_in_for[meant] = made;
}

// A new reference to the handler that the program has set.
void get_handler(MPI_Comm comm, MPI_Errhandler* handler) {
  check(back_end.Comm_get_errhandler(comm, handler));
  auto& all = the<Handlers>();
  const std::lock_guard lock(all.mutex);
  const auto meant = all.meant_by.find(*handler);
  if (meant == all.meant_by.end()) return;
  back_end.Errhandler_free(handler);
  check(back_end.Comm_get_errhandler(all.holder_of(meant->second), handler));
}

void arrange_handlers() {
  const std::lock_guard lock(the<Handlers>().mutex);
  MPI_Errhandler of_self = MPI_ERRHANDLER_NULL;
  MPI_Errhandler of_world = MPI_ERRHANDLER_NULL;
  get_handler(MPI_COMM_SELF, &of_self);
  get_handler(MPI_COMM_WORLD, &of_world);
  const bool differ = of_self != MPI_ERRORS_ARE_FATAL && of_self != of_world;
  check(back_end.Comm_set_errhandler(MPI_COMM_WORLD, differ ? stand_in_for(of_world) : of_world));
  differ ? marking.open() : marking.close();
  back_end.Errhandler_free(&of_self);
  back_end.Errhandler_free(&of_world);
}

template <class Argument, class Handle = std::remove_const_t<std::remove_pointer_t<Argument>>>
constexpr bool is_object = []<class... Objects>(std::tuple<Objects...>* /*objects*/) {
  return ((std::is_same_v<Argument, Objects> || std::is_same_v<Handle, Objects>) || ...);
}(static_cast<std::tuple<MPI_Comm, MPI_File, MPI_Message, MPI_Request, MPI_Session, MPI_Win>*>(nullptr));

template <Function function, class... Arguments>
requires(!(is_object<Arguments> || ...)) void mark_calls(int (*&entry)(Arguments...)) {
  // The tool interface calls no handler, and the end calls the program's callbacks.
  if (function == Function::Finalize || std::string_view(mpi_name(function)).starts_with("MPI_T_")) return;
  wrap(
      Stage::error_routing, entry,
      [](auto next, Arguments... arguments) {
        const ScopedValue mark(is_without_object, true);
        return next(arguments...);
      },
      &marking);
}
template <Function function>
void mark_calls(...) {}

}  // namespace

void route_errors_to_self() {
  wrap(Stage::bookkeeping, with_emulation.Comm_create_errhandler,
       [](auto next, auto* function, MPI_Errhandler* handler) {
         check(next(function, handler));
         const std::lock_guard lock(the<Handlers>().mutex);
         the<Handlers>().functions[*handler] = function;
       });
  wrap(Stage::error_routing, with_emulation.Comm_set_errhandler,
       [](auto next, MPI_Comm comm, MPI_Errhandler handler) {
         check(next(comm, handler));
         if (comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF) arrange_handlers();
       });
  wrap(Stage::error_routing, with_emulation.Comm_get_errhandler,
       [](auto /*next*/, auto... arguments) { get_handler(arguments...); });
#define MPIMUX_FUNCTION(name) mark_calls<Function::name>(with_emulation.name);
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
}

}  // namespace mpimux::emulate
