// A call's requests as they were before it, since completing one overwrites it; and statuses for a
// program that ignores them.
#pragma once

#include <mpi.h>

#include <cstdlib>
#include <cstring>

namespace mpimux::record {

// Watchers take one as a default argument, which lasts until the call is over. A buffer inside a watcher
// would keep all the watcher's members out of registers.
class Room {
 public:
  Room() {}  // NOLINT: leaves the bytes unset, even under `{}`
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room() {
    if (heap_ != nullptr) [[unlikely]]
      std::free(heap_);
  }

  // Once. Null if memory has run out.
  template <class Element>
  Element* take(std::size_t count) {
    if (count * sizeof(Element) <= sizeof local_) [[likely]]
      return reinterpret_cast<Element*>(local_);
    return static_cast<Element*>(heap_ = std::malloc(count * sizeof(Element)));
  }

 private:
  void* heap_ = nullptr;
  alignas(8) char local_[4096];
};

struct SavedRequests {
  SavedRequests(const MPI_Request* requests, int given, Room& room) {
    if (requests == nullptr || given <= 0) [[unlikely]]
      return;
    saved = room.take<MPI_Request>(given);
    if (saved == nullptr) [[unlikely]]
      return;
    count = given;
    if (given <= 2) {
      saved[0] = requests[0];
      saved[given - 1] = requests[given - 1];
    } else {
      std::memcpy(saved, requests, given * sizeof(MPI_Request));
    }
  }

  MPI_Request* saved = nullptr;
  int count = 0;
};

}  // namespace mpimux::record
