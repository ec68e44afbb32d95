// The buffered sends of MPI 4.1: automatic buffers, buffers of communicators and sessions, and flushing.
//
// A plain buffer for the process stays with the back end. For any other, each message is copied to the heap
// and sent from there; the program's memory sets only the limit.
#include <list>
#include <map>

#include "emulate/large_types.hpp"
#include "emulate/operation.hpp"
#include "emulate/packing.hpp"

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
    check(self.Isend_c(packed.bytes.get(), packed.size, MPI_PACKED, dest, tag, comm, &request));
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
      check(own.Test(&message->request, &done, MPI_STATUS_IGNORE));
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

Dormant buffering;
std::atomic<bool> back_end_has_buffer = false;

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
  if (!holds) throw Failed{(own.Session_call_errhandler(session, error_class), error_class)};
}

constexpr auto attach = []<class Handle>(Handle owner, void* address, MPI_Count size) {
  require_for(owner, address == MPI_BUFFER_AUTOMATIC || size >= 0, MPI_ERR_ARG);
  require_for(owner, !buffer_of(owner), MPI_ERR_BUFFER);
  buffering.wake();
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

void flush_back_end() {
  void* address = nullptr;
  int size = 0;
  check(native.Buffer_detach(&address, &size));
  check(native.Buffer_attach(address, size));
}

struct Flush : Operation {
  explicit Flush(std::shared_ptr<Buffer> flushed) : buffer(std::move(flushed)), up_to(buffer->sent) {}
  bool is_posted() override { return buffer->has_delivered(up_to); }
  std::shared_ptr<Buffer> buffer;
  std::uint64_t up_to;
};

// One that needs no communicator, as there may be no world.
void make_finished_request(MPI_Request* request) {
  const auto describe = [](void*, MPI_Status* status) {
    own.Status_set_cancelled(status, 0);
    return own.Status_set_elements(status, MPI_BYTE, 0);
  };
  check(own.Grequest_start(
      describe, [](void*) { return MPI_SUCCESS; }, [](void*, int) { return MPI_SUCCESS; }, nullptr, request));
  check(own.Grequest_complete(*request));
}

constexpr auto start_flush = [](auto owner, MPI_Request* request) {
  require_for(owner, request != nullptr, MPI_ERR_ARG);
  const auto buffer = buffer_of(owner);
  if (!buffer || buffer->has_delivered(buffer->sent)) return make_finished_request(request);
  Operation::issue(std::make_unique<Flush>(buffer),
                   world_is_running() ? MPI_COMM_SELF : buffer->last_comm.load(), request);
};

// False if the message is left to the back end. Nothing tells which session a communicator comes from, so
// any session's buffer serves where the process has no room.
bool send_buffered(const void* data, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
  std::vector<std::shared_ptr<Buffer>> candidates{buffer_of(comm)};
  if (!candidates[0]) {
    candidates[0] = buffer_of(nullptr);
    const std::lock_guard lock(the<Buffers>().mutex);
    for (const auto& [owner, buffer] : the<Buffers>().by_owner) {
      if (buffer->is_of_session) candidates.push_back(buffer);
    }
  }
  std::erase(candidates, nullptr);
  if (candidates.empty() || dest == MPI_PROC_NULL) return false;
  Packed packed = pack(data, count, type, comm);
  for (const auto& buffer : candidates) {
    if (buffer->try_to_send(packed, dest, tag, comm)) return true;
  }
  require(back_end_has_buffer && !buffer_of(comm), MPI_ERR_BUFFER, comm);
  return false;
}

// Which buffer it uses is settled at each start.
struct PersistentSend : Operation {
  PersistentSend() : Operation(true) {}
  void post() override { check(send()); }
  std::function<int()> send;
  Type element;
};

template <auto blocking, auto nonblocking, auto persistent>
void wrap_sends() {
  buffering.wrap(self.*blocking, [](auto next, auto... arguments) {
    return send_buffered(arguments...) ? MPI_SUCCESS : next(arguments...);
  });
  buffering.wrap(self.*nonblocking, [](auto next, const void* data, auto count, MPI_Datatype type, int dest,
                                       int tag, MPI_Comm comm, MPI_Request* request) {
    if (request != nullptr && send_buffered(data, count, type, dest, tag, comm))
      return make_finished_request(request);
    check(next(data, count, type, dest, tag, comm, request));
  });
  wrap(self.*persistent, [](auto next, const void* data, auto count, MPI_Datatype type, int dest, int tag,
                            MPI_Comm comm, MPI_Request* request) {
    // The back end checks the arguments.
    check(next(data, count, type, dest, tag, comm, request));
    if ((back_end_has_buffer && !buffering.is_awake()) || Operation::of(*request) != nullptr) return;
    check(own.Request_free(request));
    auto operation = std::make_unique<PersistentSend>();
    operation->element = contiguous(1, type);
    operation->send = [=, element = operation->element.committed()] {
      return (self.*blocking)(data, count, element, dest, tag, comm);
    };
    Operation::issue(std::move(operation), comm, request);
  });
}

void supply_process_buffer() {
  const auto attach_to_process = [](void* address, MPI_Count size) {
    require(!buffer_of(nullptr), MPI_ERR_BUFFER);
    // The back end can flush its own only by blocking.
    if (address != MPI_BUFFER_AUTOMATIC && fits(size) && !surroundings().imports(Function::Buffer_iflush)) {
      check(native.Buffer_attach(address, static_cast<int>(size)));
      back_end_has_buffer = true;
      return;
    }
    require(!back_end_has_buffer, MPI_ERR_BUFFER);
    attach(Owner{}, address, size);
  };
  const auto detach_from_process = [](void* address, auto* size) {
    if (buffer_of(nullptr)) return detach(Owner{}, address, size);
    require_pointers(size);
    *size = result_of<int>(native.Buffer_detach, address);
    back_end_has_buffer = false;
  };
  define(self.Buffer_attach, attach_to_process, true);
  define(self.Buffer_attach_c, attach_to_process, true);
  define(self.Buffer_detach, detach_from_process, true);
  define(self.Buffer_detach_c, detach_from_process, true);
  define(self.Buffer_flush, [] { back_end_has_buffer ? flush_back_end() : flush(Owner{}); });
  define(self.Buffer_iflush, [](MPI_Request* request) {
    if (back_end_has_buffer) flush_back_end();
    start_flush(Owner{}, request);
  });
}

}  // namespace

void supply_buffers() {
  if (!lacks(self.Buffer_flush)) return;
  supply_process_buffer();
  define(self.Comm_attach_buffer, attach);
  define(self.Comm_attach_buffer_c, attach);
  define(self.Comm_detach_buffer, detach);
  define(self.Comm_detach_buffer_c, detach);
  define(self.Comm_flush_buffer, flush);
  define(self.Comm_iflush_buffer, start_flush);
  define(self.Session_attach_buffer, attach);
  define(self.Session_attach_buffer_c, attach);
  define(self.Session_detach_buffer, detach);
  define(self.Session_detach_buffer_c, detach);
  define(self.Session_flush_buffer, flush);
  define(self.Session_iflush_buffer, start_flush);
  wrap_sends<&Table::Bsend, &Table::Ibsend, &Table::Bsend_init>();
  wrap_sends<&Table::Bsend_c, &Table::Ibsend_c, &Table::Bsend_init_c>();

  // What ends takes its buffer with it.
  buffering.wrap(self.Comm_free, [](auto next, MPI_Comm* comm) {
    return comm == nullptr ? void() : drop(*comm), next(comm);
  });
  buffering.wrap(self.Comm_disconnect, [](auto next, MPI_Comm* comm) {
    return comm == nullptr ? void() : drop(*comm), next(comm);
  });
  wrap(self.Session_finalize, [](auto next, MPI_Session* session) {
    return session == nullptr ? void() : drop(*session), next(session);
  });
  wrap(self.Finalize, [](auto next) {
    const auto all = the<Buffers>().by_owner;
    for (const auto& [owner, buffer] : all) buffer->flush();
    return next();
  });
}

}  // namespace mpimux::emulate
