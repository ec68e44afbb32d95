// Keeps the emulated requests.
#include "emulate/operation.hpp"

#include <list>
#include <unordered_map>

namespace mpimux::emulate {
namespace {

struct Operations {
  std::mutex mutex;
  std::unordered_map<MPI_Request, std::unique_ptr<Operation>> by_handle;
  std::list<std::unique_ptr<Operation>> abandoned;
};

std::atomic<std::size_t> alive = 0;

MPI_Status empty_status() {
  MPI_Request null = MPI_REQUEST_NULL;
  return result_of<MPI_Status>(native.Wait, &null);
}

// Looks at two for each new one, so the list cannot outgrow those that are really under way.
void tend_abandoned() {
  auto& all = the<Operations>();
  for (int turn = 0; turn < 2; ++turn) {
    std::list<std::unique_ptr<Operation>> taken;
    std::unique_lock lock(all.mutex);
    if (all.abandoned.empty()) return;
    taken.splice(taken.end(), all.abandoned, all.abandoned.begin());
    lock.unlock();
    if (taken.front()->is_done()) continue;
    lock.lock();
    all.abandoned.splice(all.abandoned.end(), taken);
  }
}

}  // namespace

void Operation::issue(std::unique_ptr<Operation> operation, MPI_Comm comm, MPI_Request* request) {
  waiting.wake();
  tend_abandoned();
  operation->comm_ = comm;
  check(own.Recv_init(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, request));
  const std::lock_guard lock(the<Operations>().mutex);
  the<Operations>().by_handle[*request] = std::move(operation);
  ++alive;
}

Operation* Operation::of(MPI_Request request) {
  if (alive == 0) return nullptr;
  auto& all = the<Operations>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_handle.find(request);
  return found == all.by_handle.end() ? nullptr : found->second.get();
}

std::vector<std::pair<int, Operation*>> Operation::among(const MPI_Request* requests, int count) {
  std::vector<std::pair<int, Operation*>> found;
  if (alive == 0 || requests == nullptr) return found;
  auto& all = the<Operations>();
  const std::lock_guard lock(all.mutex);
  for (int i = 0; i < count; ++i) {
    if (const auto entry = all.by_handle.find(requests[i]); entry != all.by_handle.end())
      found.emplace_back(i, entry->second.get());
  }
  return found;
}

void Operation::release(MPI_Request* request) {
  auto& all = the<Operations>();
  std::unique_lock lock(all.mutex);
  auto operation = std::move(all.by_handle.extract(*request).mapped());
  --alive;
  lock.unlock();
  check(own.Request_free(request));
  if (!operation->is_active() || operation->is_done()) return operation->free_parts();
  lock.lock();
  all.abandoned.push_back(std::move(operation));
}

void Operation::free_parts() {
  for (MPI_Request& part : parts_) {
    if (part != MPI_REQUEST_NULL) own.Request_free(&part);
  }
}

void Operation::post() { check(self.Startall(static_cast<int>(parts_.size()), parts_.data())); }

void Operation::start() {
  const std::lock_guard lock(mutex_);
  require(persistent_ && !active_, MPI_ERR_REQUEST, comm_);
  done_ = false;
  parts_done_ = 0;
  error_ = MPI_SUCCESS;
  post();
  active_ = true;
}

void Operation::cancel() {
  const std::lock_guard lock(mutex_);
  if (receives_ && active_ && parts_done_ == 0) check(own.Cancel(parts_.data()));
}

bool Operation::is_done() {
  const std::lock_guard lock(mutex_);
  if (done_) return true;
  if (!is_posted()) return false;
  for (; parts_done_ < parts_.size(); ++parts_done_) {
    int flag = 0;
    const int code =
        own.Test(&parts_[parts_done_], &flag, receives_ && parts_done_ == 0 ? &status_ : MPI_STATUS_IGNORE);
    if (code == MPI_SUCCESS && flag == 0) return false;
    if (error_ == MPI_SUCCESS) error_ = code;
  }
  if (!receives_) status_ = empty_status();
  if (error_ == MPI_SUCCESS) error_ = guarded([&] { finish(status_); });
  return done_ = true;
}

void Operation::describe(MPI_Status* status) const {
  if (status == MPI_STATUS_IGNORE) return;
  const int error = std::exchange(*status, status_).MPI_ERROR;
  status->MPI_ERROR = sets_error_ ? error_ : error;
}

int Operation::complete(MPI_Request* request, MPI_Status* status) {
  const int error = error_;
  describe(status);
  active_ = false;
  if (!persistent_) release(request);
  return error;
}

}  // namespace mpimux::emulate
