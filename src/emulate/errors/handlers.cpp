// MPI_ERRORS_ABORT, and other repairs of the calls that set and free error handlers.
#include <cstdlib>

#include "emulate/errors/aborting.hpp"
#include "emulate/sessions/running.hpp"

namespace mpimux::emulate {
namespace {

template <class Object>
void abort_on(Object* object, int* code, ...) {
  if constexpr (std::is_same_v<Object, MPI_Comm>) abort_with(MPI_ERRORS_ABORT, *code, *object);
  abort_with(MPI_ERRORS_ABORT, *code, MPI_COMM_WORLD);
}

// A handler of our own stands in for the predefined one.
template <class Object, auto create>
void supply_abort(int (*&set)(Object, MPI_Errhandler), int (*&get)(Object, MPI_Errhandler*)) {
  static std::atomic<MPI_Errhandler> stand_in = nullptr;
  wrap(Stage::repair, set, [](auto next, Object object, MPI_Errhandler handler) {
    if (handler != MPI_ERRORS_ABORT) return next(object, handler);
    static auto* const made = result_of<MPI_Errhandler>(internal_calls.*create, abort_on<Object>);
    return next(object, stand_in = made);
  });
  wrap(Stage::repair, get, [](auto next, Object object, MPI_Errhandler* handler) {
    check(next(object, handler));
    if (*handler != stand_in) return;
    back_end.Errhandler_free(handler);
    *handler = MPI_ERRORS_ABORT;
  });
}

}  // namespace

void abort_with(MPI_Errhandler predefined, int code, MPI_Comm comm) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  internal_calls.Error_string(code, text, &length);
  std::fprintf(stderr, "mpimux: %s: %s\n",
               predefined == MPI_ERRORS_ABORT ? "MPI_ERRORS_ABORT" : "MPI_ERRORS_ARE_FATAL", text);
  int error_class = MPI_ERR_UNKNOWN;
  internal_calls.Error_class(code, &error_class);
  if (back_end_is_running()) internal_calls.Abort(comm, error_class);
  std::_Exit(EXIT_FAILURE);  // MPICH 4.0 returns if the launcher dies first
}

void supply_errors_abort() {
  supply_abort<MPI_Comm, &Table::Comm_create_errhandler>(with_emulation.Comm_set_errhandler,
                                                         with_emulation.Comm_get_errhandler);
  supply_abort<MPI_File, &Table::File_create_errhandler>(with_emulation.File_set_errhandler,
                                                         with_emulation.File_get_errhandler);
  supply_abort<MPI_Win, &Table::Win_create_errhandler>(with_emulation.Win_set_errhandler,
                                                       with_emulation.Win_get_errhandler);
  wrap(Stage::repair, with_emulation.Errhandler_free, [](auto next, MPI_Errhandler* handler) {
    if (handler == nullptr || *handler != MPI_ERRORS_ABORT) return check(next(handler));
    *handler = MPI_ERRHANDLER_NULL;
  });
}

// The back end keeps the few bytes of such a handler.
void free_handlers_at_any_time() {
  wrap(Stage::any_time, with_emulation.Errhandler_free, [](auto next, MPI_Errhandler* handler) {
    if (handler == nullptr || back_end_is_running()) return check(next(handler));
    *handler = MPI_ERRHANDLER_NULL;
  });
}

}  // namespace mpimux::emulate
