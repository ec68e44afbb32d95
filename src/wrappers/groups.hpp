// Communicators and windows: their numbers in the trace, and their members' world ranks.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace mpimux::record {

// Two words, so that a freed communicator leaves nothing behind; equal groups share their ranks for good.
struct Group {
  int number = -1;
  unsigned size = 0;  // of the peers' group
  const int* world_ranks = nullptr;

  [[nodiscard]] int world_rank(int peer) const {
    return static_cast<unsigned>(peer) < size ? world_ranks[peer] : -1;
  }
};

// A new communicator, or with `model` a duplicate that cannot be asked about itself yet.
void add_group(MPI_Comm comm, MPI_Comm model) noexcept;
void forget_group(const void* handle) noexcept;

// A matched message does not tell its communicator.
void remember_message(MPI_Message message, const Group& group) noexcept;
Group take_message(MPI_Message message) noexcept;

// One thread's cache.
class Groups {
 public:
  template <class Handle>
  const Group& find(Handle handle) {
    Entry& entry =
        recent_[static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(handle)) * 0x9e3779b1 >> 26];
    if (entry.handle != handle || entry.era != era.load(std::memory_order_relaxed)) [[unlikely]]
      return fill(entry, handle);
    return entry.group;
  }

  // Changes whenever a handle is freed, and so may be reused.
  static inline std::atomic<std::uint64_t> era = 1;

 private:
  struct Entry {
    const void* handle = nullptr;
    std::uint64_t era = 0;
    Group group;
  };

  static const Group& fill(Entry& entry, MPI_Comm comm) noexcept;
  static const Group& fill(Entry& entry, MPI_Win win) noexcept;

  std::array<Entry, 64> recent_{};
};

}  // namespace mpimux::record
