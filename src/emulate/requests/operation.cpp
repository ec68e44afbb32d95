// Starts and completes the parts of an emulated request.
#include "emulate/requests/operation.hpp"

namespace mpimux::emulate {
namespace {

MPI_Status empty_status() {
  MPI_Request null = MPI_REQUEST_NULL;
  MPI_Status status{};
  back_end.Wait(&null, &status);
  return status;
}

}  // namespace

Operation::~Operation() {
  for (MPI_Request& part : parts_) {
    if (part != MPI_REQUEST_NULL) internal_calls.Request_free(&part);
  }
}

void Operation::issue(std::unique_ptr<Operation> operation, MPI_Request* request) {
  check(back_end.Recv_init(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, operation->comm_, request));
  const bool persistent = operation->persistent_;
  requests::attach_operation(*request, persistent ? requests::Sort::persistent : requests::Sort::nonblocking,
                             !persistent, std::move(operation));
}

void Operation::post() {
  if (!parts_.empty()) check(with_emulation.Startall(static_cast<int>(parts_.size()), parts_.data()));
}

int Operation::start() {
  const std::lock_guard lock(mutex_);
  done_ = false;
  parts_done_ = 0;
  error_ = MPI_SUCCESS;
  return guarded([&] { post(); });
}

int Operation::cancel() {
  const std::lock_guard lock(mutex_);
  return receives_ && parts_done_ == 0 ? internal_calls.Cancel(parts_.data()) : MPI_SUCCESS;
}

bool Operation::is_done() {
  const std::lock_guard lock(mutex_);
  if (done_) return true;
  if (!is_posted()) return false;
  for (; parts_done_ < parts_.size(); ++parts_done_) {
    int flag = 0;
    const int code = internal_calls.Test(&parts_[parts_done_], &flag,
                                         receives_ && parts_done_ == 0 ? &status_ : MPI_STATUS_IGNORE);
    if (code == MPI_SUCCESS && flag == 0) return false;
    if (code == MPI_SUCCESS || error_ != MPI_SUCCESS) continue;
    error_ = code;
    if (parts_done_ < hidden_parts_) raise_error(code, comm_);
  }
  if (!receives_) status_ = empty_status();
  if (error_ == MPI_SUCCESS) error_ = guarded([&] { finish(status_); });
  done_ = true;
  return true;
}

int Operation::describe(MPI_Status* status) const {
  requests::copy_status(status_, status);
  if (sets_error_ && status != MPI_STATUS_IGNORE) status->MPI_ERROR = error_;
  return error_;
}

}  // namespace mpimux::emulate
