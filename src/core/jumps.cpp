// Watches for what could make an error return.
//
// After a jump, the back end's own error code would reach the program. So jumps begin only once the world has
// started with fatal handlers, and they stop for good before any other handler can be in force. No call that
// has jumped may be under way at that moment. That rules out calls from several threads at once, and
// callbacks that can run within any call, since they could set a handler.
#include "core/jumps.hpp"

#include <atomic>

#include "core/slots.hpp"
#include "emulate/support.hpp"

namespace mpimux::core {
namespace {

using emulate::check;
using emulate::result_of;
using emulate::wrap_each;

enum class State : std::uint8_t { not_yet, jumping, stopped };
std::atomic<State> state = State::not_yet;
LateRoute watching;

void refill_all() {
  for (const Function function : all_functions) refill(function);
}

// A launcher may have set another.
bool has_fatal_handler(MPI_Comm comm) {
  auto* handler = result_of<MPI_Errhandler>(back_end.Comm_get_errhandler, comm);
  const bool is_fatal = handler == MPI_ERRORS_ARE_FATAL;
  back_end.Errhandler_free(&handler);
  return is_fatal;
}

void start_jumping() {
  auto* parent = result_of<MPI_Comm>(back_end.Comm_get_parent);
  if (result_of<int>(back_end.Query_thread) == MPI_THREAD_MULTIPLE || !has_fatal_handler(MPI_COMM_WORLD) ||
      !has_fatal_handler(MPI_COMM_SELF) || (parent != MPI_COMM_NULL && !has_fatal_handler(parent)))
    return stop_jumping();
  if (State before = State::not_yet; state.compare_exchange_strong(before, State::jumping)) refill_all();
}

}  // namespace

void add_jump_layers() {
  wrap_each<&Table::Init, &Table::Init_thread>(
      Stage::jumps,
      [](auto next, auto... arguments) {
        check(next(arguments...));
        start_jumping();
      },
      &watching);
  wrap_each<&Table::Comm_set_errhandler, &Table::Win_set_errhandler>(
      Stage::jumps,
      [](auto next, auto object, MPI_Errhandler handler) {
        if (handler != MPI_ERRORS_ARE_FATAL) stop_jumping();
        return next(object, handler);
      },
      &watching);
  // An object's last reference may go in any call.
  wrap_each<&Table::Comm_create_keyval, &Table::Keyval_create, &Table::Type_create_keyval,
            &Table::Win_create_keyval>(
      Stage::jumps,
      [](auto next, auto copy, auto forget, auto... rest) {
        if (forget != nullptr) stop_jumping();
        return next(copy, forget, rest...);
      },
      &watching);
  // The first three take a handler, and after the end errors go to the initial one.
  wrap_each<&Table::Session_init, &Table::Comm_create_from_group, &Table::Intercomm_create_from_groups,
            &Table::Finalize, &Table::Register_datarep, &Table::Register_datarep_c,
            &Table::T_event_register_callback>(
      Stage::jumps,
      [](auto next, auto... arguments) {
        stop_jumping();
        return next(arguments...);
      },
      &watching);
}

void allow_jumps() { watching.open(); }

bool is_jumping() { return state == State::jumping; }

}  // namespace mpimux::core

void mpimux::stop_jumping() noexcept {
  using namespace core;
  if (state == State::stopped) return;
  if (state.exchange(State::stopped) == State::jumping) refill_all();
  watching.close();
}
