// The one service that knows when a request starts, completes or is freed, in whichever language or front.
//
// While something is attached to a request, the calls that take requests pass through calls.cpp. Otherwise
// they do not, and pay nothing.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace mpimux::requests {

// What lives as long as a request, and is destroyed when that is gone.
class Attachment {
 public:
  Attachment() = default;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  virtual ~Attachment() = default;

  // Just before each start of a persistent request.
  virtual void starting() {}
  // Once for each completion, before the program learns of it.
  virtual void completed() {}
  // Whether the operation would lose data if nobody saw it complete.
  [[nodiscard]] virtual bool needs_completion() const { return false; }

  std::unique_ptr<Attachment> next;  // of the same request
};

enum class Sort : std::uint8_t {
  nonblocking,
  persistent,
  persistent_end_only  // the attachment needs neither `starting` nor `completed`, so only freeing is watched
};

// For a request that a call has just made, with any that follow by `next`. It is under way, and cannot fail
// now: without memory, the process ends.
MPIMUX_PUBLIC void attach(MPI_Request request, Sort sort, std::unique_ptr<Attachment> attachment) noexcept
    asm("mpimux_attach_to_request");

// For one who has seen a start replace a request, as Open MPI's may.
MPIMUX_PUBLIC void note_replacement(MPI_Request before, MPI_Request after) noexcept
    asm("mpimux_note_replaced_request");

// Arrays that the back end may read for as long as their request exists. The bytes follow the object.
class RequestArrays final : public Attachment {
 public:
  // Null if memory has run out.
  static std::unique_ptr<RequestArrays> make(std::size_t bytes) noexcept {
    void* memory = std::malloc(sizeof(RequestArrays) + bytes);
    return std::unique_ptr<RequestArrays>(memory == nullptr ? nullptr : ::new (memory) RequestArrays);
  }
  static void operator delete(void* memory) { std::free(memory); }

  template <class Element>
  Element* data() {
    return reinterpret_cast<Element*>(this + 1);
  }

  static void leave_to(MPI_Request request, bool persistent, std::unique_ptr<RequestArrays> arrays) {
    attach(request, persistent ? Sort::persistent_end_only : Sort::nonblocking, std::move(arrays));
  }

 private:
  RequestArrays() = default;
};

// An operation that mpimux carries out itself. The program holds an inactive persistent request of the back
// end's for it. That is a valid handle in every language and ABI, and the back end's own calls pass over it.
class Emulated {
 public:
  Emulated() = default;
  Emulated(const Emulated&) = delete;
  Emulated& operator=(const Emulated&) = delete;
  virtual ~Emulated() = default;

  // These two return an error code that a handler has seen.
  virtual int start() = 0;
  virtual int cancel() = 0;
  virtual bool is_done() = 0;
  // For one that is done: fills the status, if there is one, and returns the error code.
  virtual int describe(MPI_Status* status) const = 0;
};

void attach_operation(MPI_Request request, Sort sort, bool is_active,
                      std::unique_ptr<Emulated> operation) noexcept;

// Leaves MPI_ERROR alone, as a call for one request does. `to` may be MPI_STATUS_IGNORE.
inline void copy_status(const MPI_Status& from, MPI_Status* to) {
  if (to == MPI_STATUS_IGNORE) return;
  const int error = to->MPI_ERROR;
  *to = from;
  to->MPI_ERROR = error;
}

struct FoundOperation {
  Emulated* operation = nullptr;  // null for a request of the back end's own
  bool is_active = false;
  bool has_attachments = false;
};
// Also while another thread waits for the request.
FoundOperation find_operation(MPI_Request request);

// Adds the layers of Stage::requests.
void add_layers();

// MPI_Request_get_status_all, _any and _some, from the call for one request.
int get_status_all(int count, const MPI_Request* requests, int* flag, MPI_Status* statuses);
int get_status_any(int count, const MPI_Request* requests, int* index, int* flag, MPI_Status* status);
int get_status_some(int count, const MPI_Request* requests, int* done, int* indices, MPI_Status* statuses);

// Lets go of the requests that the program freed while they were under way, as far as they are done now.
void tend_abandoned_requests();

}  // namespace mpimux::requests
