// The buffered sends of MPI 4.1: automatic buffers, buffers of communicators and sessions, and flushing.
//
// Each message is copied to the heap and sent from there. The program's memory sets only the limit.
#include "emulate/requests/buffers.hpp"

#include <list>
#include <map>

#include "emulate/communicators/records.hpp"
#include "emulate/large_counts/packing.hpp"
#include "emulate/large_counts/types.hpp"
#include "emulate/requests/operation.hpp"
#include "emulate/sessions/running.hpp"

namespace mpimux::emulate {
namespace {

class Buffer {
 public:
  Buffer(void* given, MPI_Count room, bool of_session)
      : address(given), size(given == MPI_BUFFER_AUTOMATIC ? 0 : room), is_of_session(of_session) {}

  bool try_to_send(Packed& packed, int dest, int tag, MPI_Comm comm) {
    const std::lock_guard lock(mutex_);
    const auto has_room = [&] { return address == MPI_BUFFER_AUTOMATIC || used_ + packed.size <= size; };
    // Looking at all messages only when their number has doubled keeps the cost of a send constant.
    reap(!has_room() || messages_.size() > 2 * left_by_last_sweep_);
    if (!has_room()) return false;
    MPI_Request request = MPI_REQUEST_NULL;
    check(with_emulation.Isend_c(packed.bytes.get(), packed.size, MPI_PACKED, dest, tag, comm, &request));
    used_ += packed.size;
    last_comm = comm;
    messages_.push_back({std::move(packed), request, ++sent});
    return true;
  }

  bool has_delivered(std::uint64_t up_to) {
    const std::lock_guard lock(mutex_);
    reap(false);
    return messages_.empty() || messages_.front().number > up_to;
  }

  void flush() {
    for (const std::uint64_t up_to = sent; !has_delivered(up_to);) continue;
  }

  void* const address;
  const MPI_Count size;
  const bool is_of_session;
  std::atomic<std::uint64_t> sent = 0;
  std::atomic<MPI_Comm> last_comm = MPI_COMM_SELF;

 private:
  struct Message {
    Packed packed;
    MPI_Request request;
    std::uint64_t number;
  };

  void reap(bool all) {
    for (auto message = messages_.begin(); message != messages_.end();) {
      int done = 0;
      check(internal_calls.Test(&message->request, &done, MPI_STATUS_IGNORE));
      if (done == 0 && !all) return;
      if (done != 0) used_ -= message->packed.size;
      message = done != 0 ? messages_.erase(message) : std::next(message);
    }
    left_by_last_sweep_ = messages_.size();
  }

  std::recursive_mutex mutex_;
  std::list<Message> messages_;
  std::size_t left_by_last_sweep_ = 0;
  MPI_Count used_ = 0;
};

// A communicator, a session, or null for the process.
using Owner = const void*;

struct Buffers {
  std::mutex mutex;
  std::map<Owner, std::shared_ptr<Buffer>> by_owner;
};

LateRoute buffering;

std::shared_ptr<Buffer> buffer_of(Owner owner) {
  const std::lock_guard lock(the<Buffers>().mutex);
  const auto found = the<Buffers>().by_owner.find(owner);
  return found == the<Buffers>().by_owner.end() ? nullptr : found->second;
}

void require_for(Owner /*process*/, bool holds, int error_class) { require(holds, error_class); }
void require_for(MPI_Comm comm, bool holds, int error_class) {
  require(holds && comm != MPI_COMM_NULL, comm == MPI_COMM_NULL ? MPI_ERR_COMM : error_class, comm);
}
void require_for(MPI_Session session, bool holds, int error_class) {
  require(session != MPI_SESSION_NULL, MPI_ERR_SESSION);
  if (holds) return;
  internal_calls.Session_call_errhandler(session, error_class);
  throw Failed{error_class};
}

constexpr auto attach = []<class Handle>(Handle owner, void* address, MPI_Count size) {
  require_for(owner, address == MPI_BUFFER_AUTOMATIC || size >= 0, MPI_ERR_ARG);
  require_for(owner, !buffer_of(owner), MPI_ERR_BUFFER);
  buffering.open();
  const std::lock_guard lock(the<Buffers>().mutex);
  the<Buffers>().by_owner[owner] =
      std::make_shared<Buffer>(address, size, std::is_same_v<Handle, MPI_Session>);
};

void drop(Owner owner) {
  if (const auto buffer = buffer_of(owner)) buffer->flush();
  const std::lock_guard lock(the<Buffers>().mutex);
  the<Buffers>().by_owner.erase(owner);
}

constexpr auto detach = []<class Size>(auto owner, void* address, Size* size) {
  const auto buffer = buffer_of(owner);
  require_for(owner, address != nullptr && size != nullptr, MPI_ERR_ARG);
  *static_cast<void**>(address) = buffer ? buffer->address : nullptr;
  *size = !buffer                                           ? 0
          : buffer->size == static_cast<Size>(buffer->size) ? static_cast<Size>(buffer->size)
                                                            : MPI_UNDEFINED;
  drop(owner);
};

constexpr auto flush = [](auto owner) {
  require_for(owner, true, MPI_SUCCESS);
  if (const auto buffer = buffer_of(owner)) buffer->flush();
};

struct Flush : Operation {
  explicit Flush(std::shared_ptr<Buffer> flushed)
      : Operation(world_is_running() ? MPI_COMM_SELF : flushed->last_comm.load()),
        buffer(std::move(flushed)),
        up_to(buffer->sent) {}
  bool is_posted() override { return buffer->has_delivered(up_to); }
  std::shared_ptr<Buffer> buffer;
  std::uint64_t up_to;
};

// One that needs no communicator, as there may be no world.
void make_finished_request(MPI_Request* request) {
  const auto describe = [](void*, MPI_Status* status) {
    internal_calls.Status_set_cancelled(status, 0);
    return internal_calls.Status_set_elements(status, MPI_BYTE, 0);
  };
  check(internal_calls.Grequest_start(
      describe, [](void*) { return MPI_SUCCESS; }, [](void*, int) { return MPI_SUCCESS; }, nullptr, request));
  check(internal_calls.Grequest_complete(*request));
}

constexpr auto start_flush = [](auto owner, MPI_Request* request) {
  require_for(owner, request != nullptr, MPI_ERR_ARG);
  const auto buffer = buffer_of(owner);
  if (!buffer || buffer->has_delivered(buffer->sent)) return make_finished_request(request);
  Operation::issue(std::make_unique<Flush>(buffer), request);
};

// The communicator's buffer, else its session's, else the process's (MPI 5.0, section 3.6).
std::shared_ptr<Buffer> buffer_for(MPI_Comm comm) {
  if (auto buffer = buffer_of(comm)) return buffer;
  if (const auto record = record_of(comm)) {
    if (auto buffer = buffer_of(record->session)) return buffer;
  }
  return buffer_of(nullptr);
}

// False if the call is left to the back end, which has no buffer: to refuse it, or for MPI_PROC_NULL.
bool send_buffered(const void* data, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
  const auto buffer = buffer_for(comm);
  if (!buffer || dest == MPI_PROC_NULL) return false;
  Packed packed = pack(data, count, type, comm);
  require(buffer->try_to_send(packed, dest, tag, comm), MPI_ERR_BUFFER, comm);
  return true;
}

// Which buffer it uses is settled at each start.
struct PersistentSend : Operation {
  explicit PersistentSend(MPI_Comm comm) : Operation(comm, true) {}
  void post() override { check(send()); }
  std::function<int()> send;
  Type element;
};

template <auto blocking, auto nonblocking, auto persistent>
void wrap_sends() {
  // Those that are emulated lead to the plain ones.
  if (lacks(with_emulation.*blocking)) return;
  wrap(
      Stage::emulation, with_emulation.*blocking,
      [](auto next, auto... arguments) {
        return send_buffered(arguments...) ? MPI_SUCCESS : next(arguments...);
      },
      &buffering);
  wrap(
      Stage::emulation, with_emulation.*nonblocking,
      [](auto next, const void* data, auto count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
         MPI_Request* request) {
        if (request != nullptr && send_buffered(data, count, type, dest, tag, comm))
          return make_finished_request(request);
        check(next(data, count, type, dest, tag, comm, request));
      },
      &buffering);
  wrap(Stage::emulation, with_emulation.*persistent,
       [](auto next, const void* data, auto count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
          MPI_Request* request) {
         // The back end checks the arguments.
         check(next(data, count, type, dest, tag, comm, request));
         check(back_end.Request_free(request));
         auto operation = std::make_unique<PersistentSend>(comm);
         operation->element = contiguous(1, type);
         operation->send = [=, element = operation->element.committed()] {
           return (with_emulation.*blocking)(data, count, element, dest, tag, comm);
         };
         Operation::issue(std::move(operation), request);
       });
}

// The back end deletes this attribute last as it ends, after the program's callbacks have had their turn to
// send.
void flush_at_end() {
  const auto at_end = [](MPI_Comm, int, void*, void*) { return guarded(flush_buffers_of_world); };
  int keyval = MPI_KEYVAL_INVALID;
  check(back_end.Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_end, &keyval, nullptr));
  check(back_end.Comm_set_attr(MPI_COMM_SELF, keyval, nullptr));
}

template <class Body>
constexpr auto for_process = [](auto... arguments) { Body{}(Owner{}, arguments...); };

}  // namespace

void flush_buffers_of_world() {
  std::unique_lock lock(the<Buffers>().mutex);
  const auto all = the<Buffers>().by_owner;
  lock.unlock();
  for (const auto& [owner, buffer] : all) {
    if (!buffer->is_of_session) buffer->flush();
  }
}

void supply_buffers() {
  if (!lacks(with_emulation.Buffer_attach)) return;
  if (!lacks(with_emulation.Comm_create_keyval)) at_world_start(flush_at_end);
  define(with_emulation.Buffer_attach, for_process<decltype(attach)>);
  define(with_emulation.Buffer_attach_c, for_process<decltype(attach)>);
  define(with_emulation.Buffer_detach, for_process<decltype(detach)>);
  define(with_emulation.Buffer_detach_c, for_process<decltype(detach)>);
  define(with_emulation.Buffer_flush, for_process<decltype(flush)>);
  define(with_emulation.Buffer_iflush, for_process<decltype(start_flush)>);
  define(with_emulation.Comm_attach_buffer, attach);
  define(with_emulation.Comm_attach_buffer_c, attach);
  define(with_emulation.Comm_detach_buffer, detach);
  define(with_emulation.Comm_detach_buffer_c, detach);
  define(with_emulation.Comm_flush_buffer, flush);
  define(with_emulation.Comm_iflush_buffer, start_flush);
  define(with_emulation.Session_attach_buffer, attach);
  define(with_emulation.Session_attach_buffer_c, attach);
  define(with_emulation.Session_detach_buffer, detach);
  define(with_emulation.Session_detach_buffer_c, detach);
  define(with_emulation.Session_flush_buffer, flush);
  define(with_emulation.Session_iflush_buffer, start_flush);
  wrap_sends<&Table::Bsend, &Table::Ibsend, &Table::Bsend_init>();
  wrap_sends<&Table::Bsend_c, &Table::Ibsend_c, &Table::Bsend_init_c>();

  // What ends takes its buffer with it.
  const auto drop_first = [](auto next, auto* owner) {
    if (owner != nullptr) drop(*owner);
    return next(owner);
  };
  wrap_each<&Table::Comm_free, &Table::Comm_disconnect>(Stage::emulation, drop_first, &buffering);
  wrap(Stage::bookkeeping, with_emulation.Session_finalize, drop_first, &buffering);
}

}  // namespace mpimux::emulate
