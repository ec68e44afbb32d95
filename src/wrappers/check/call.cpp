// The parts of a call that are the same for all functions.
#include "wrappers/check/call.hpp"

#include "wrappers/check/requests.hpp"
#include "wrappers/check/windows.hpp"

namespace mpimux::check {

void Call::reject(Kind kind, const std::string& text, OtherCall other) {
  is_valid = false;
  complain(kind, site, text, other);
}

void Call::use_other(MPI_Comm comm, const char* name) {
  const auto [is_usable, object] = check_handle(*this, comm, name);
  if (!is_usable || context != nullptr || !is_guarded_) return;
  if (!is_predefined(comm)) {
    held_context = object != nullptr && object->context ? object->context : std::make_shared<Context>(comm);
    context = held_context.get();
  } else if (world != nullptr) {
    context = comm == MPI_COMM_WORLD ? world : self;
  } else if (!Thread::has_sessions()) {
    reject(Kind::start_and_end, "a predefined communicator is used before MPI_Init or after MPI_Finalize.");
  }
}

void Call::adopt(const Object* object) {
  if (object == nullptr || !object->context || context != nullptr || !is_guarded_) return;
  held_context = object->context;
  context = held_context.get();
  window = object->window;
}

void Call::begin_operation() {
  if (!operation_->is_persistent) operation_->start(*this, is_blocking());
}

void Call::returned(int code) {
  if (completion != nullptr) return completion->finish(code);
  if (code == MPI_SUCCESS) [[likely]] {
    if (request_ != nullptr) return add_request(*request_, *take_operation());
    if (operation_->sort == Operation::Sort::collective) note_collective(*this);
    if (operation_->is_wildcard) operation_->tell_outcome(*status_);
  } else if (operation_->sort != Operation::Sort::collective && operation_->event_count > 0) {
    note_failure(*operation_, code);
  }
}

}  // namespace mpimux::check
