// One call of the program's. Each generated function makes one, has it check the parameters by their kinds,
// runs its row of operations.def, and forwards.
#pragma once

#include <algorithm>
#include <utility>

#include "common/internal_calls.hpp"
#include "wrappers/check/log.hpp"
#include "wrappers/check/objects.hpp"
#include "wrappers/check/operation.hpp"
#include "wrappers/check/threads.hpp"

namespace mpimux::check {

class Completion;

class Call {
 public:
  enum class Sort : std::uint8_t {
    from_any_thread,  // at any level, and so it may touch nothing but objects
    local,
    communicates
  };

  Call(Function function, Sort sort, void* return_address, void* stack)
      : site(Thread::own().sites.find(function, return_address, stack)),
        thread_(Thread::own()),
        outer_(std::exchange(thread_.call, this)) {
    ++site.calls;
    if (sort == Sort::from_any_thread) return;
    is_guarded_ = true;
    thread_.enter(site, is_nested(), lock_);
    if (sort == Sort::communicates) ++communicating_calls;
    if (is_nested()) [[unlikely]]
      the_log.set_alternatives(nullptr);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (operation_ != nullptr) operation_->discard(nullptr);
    held_context.reset();
    if (is_waiting_) the_log.set_waiting(false);
    if (is_guarded_ && !is_nested()) Thread::leave();
    thread_.call = outer_;
  }

  // Made by a callback, within another call.
  [[nodiscard]] bool is_nested() const { return outer_ != nullptr; }

  // For an argument that the MPI should refuse.
  [[gnu::cold, gnu::noinline]] void reject(Kind kind, const std::string& text, OtherCall other = {});

  // The parameters, by kind. The first communicator, window or file gives the context.
  void uses(MPI_Comm comm, const char* name) {
    if (comm == MPI_COMM_WORLD && world != nullptr && context == nullptr) [[likely]] {
      context = world;
    } else {
      use_other(comm, name);
    }
  }
  void uses(auto handle, const char* name) { adopt(check_handle(*this, handle, name).object); }
  template <class Handle>
  Handle may_free(const Handle* handle, const char* name) {
    if (!writes(handle, name)) return nullptr;
    uses(*handle, name);
    return *handle;
  }
  bool writes(const void* result, const char* name) {
    if (result == nullptr) [[unlikely]]
      reject(Kind::argument, words("the pointer ", name, " is null."));
    return result != nullptr;
  }
  void counts(MPI_Count count, const char* name) {
    if (count < 0) [[unlikely]]
      reject(Kind::argument, words(name, " is ", count, "."));
  }
  void makes(MPI_Request* request, bool is_persistent) {
    request_ = request;
    operation().is_persistent = is_persistent;
    operation_->read.outlives_operation = !std::exchange(thread_.expects_stand_in, false);
  }
  // After the row. The program may ignore a status that tells where a message came from.
  void fills(MPI_Status*& status) {
    if (status == MPI_STATUS_IGNORE && operation_ != nullptr && operation_->is_wildcard)
      status = &spare_status;
    status_ = status;
  }

  // After a call that has succeeded.
  template <class Handle>
  void made(const Handle* handle) {
    if (handle != nullptr) note_made(*handle, sort_of<Handle>, site);
  }
  template <class Handle>
  void freed(Handle before, Handle now) {
    if (before != now && is_predefined(now)) note_freed(before, sort_of<Handle>, site);
  }

  template <class Forward>
  int forward(Forward call_mpi) {
    if (operation_ != nullptr) begin_operation();
    const int code = unlocked(call_mpi);
    if (operation_ != nullptr || completion != nullptr) returned(code);
    return code;
  }

  // Around whatever may wait for another thread or rank.
  template <class Work>
  auto unlocked(Work work) {
    const Thread::Unlocked pause(lock_);
    return work();
  }

  // What this call starts. It is made at the first use.
  Operation& operation() {
    if (operation_ == nullptr) operation_ = &Operation::make(site);
    return *operation_;
  }
  // For one that outlasts the call, and has no request.
  Operation* take_operation() { return std::exchange(operation_, nullptr); }
  [[nodiscard]] bool is_blocking() const { return request_ == nullptr; }

  void tell(Event event, int site_number, std::uint8_t further_flags) {
    event.site = site_number;
    event.flags |= further_flags | continuation_;
    continuation_ = flag::continues_call;
    the_log.add(event);
  }
  void will_wait() { the_log.set_waiting(is_waiting_ = true); }

  Site& site;
  Context* context = nullptr;             // null if the handle is not valid
  std::shared_ptr<Context> held_context;  // the same, but for the world
  std::shared_ptr<Window> window;
  Completion* completion = nullptr;
  bool is_valid = true;
  MPI_Status spare_status;

  // From MPI_Init to MPI_Finalize.
  static inline Context *world = nullptr, *self = nullptr;
  static inline std::uint64_t communicating_calls = 0;

 private:
  void use_other(MPI_Comm comm, const char* name);
  void adopt(const Object* object);
  void begin_operation();
  void returned(int code);

  Thread& thread_;
  Call* outer_;
  Thread::Lock lock_;
  bool is_guarded_ = false, is_waiting_ = false;
  std::uint8_t continuation_ = 0;
  Operation* operation_ = nullptr;
  MPI_Request* request_ = nullptr;
  const MPI_Status* status_ = nullptr;
};

// For a row that has a parameter go unchecked.
void ignores(const auto&... /*parameters*/) {}

}  // namespace mpimux::check
