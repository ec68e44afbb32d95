// The profile's persistent requests, whose bytes count at each start.
#pragma once

#include <mutex>
#include <unordered_map>

#include "requests/lifetime.hpp"
#include "wrappers/run.hpp"
#include "wrappers/sites.hpp"

namespace mpimux::record {

struct Persistent {
  Site* site = nullptr;  // the call that made it, under which its bytes count
  std::uint64_t bytes = 0;
  bool sends = false;
  int destination = -1;  // a world rank
  std::uint64_t starts = 0;
};

// Moves its starts into this thread's totals.
void settle(Persistent& entry);

class PersistentRequests {
 public:
  void add(MPI_Request request, const Persistent& counts) noexcept {
    auto entry = std::make_unique<Entry>(*this, request, counts);
    std::unique_lock lock(mutex_);
    forget_recent(request);
    all_[request] = entry.get();
    lock.unlock();
    requests::attach(request, requests::Sort::persistent_end_only, std::move(entry));
  }

  // Open MPI may hand back another request, `after`.
  void count_start(MPI_Request before, MPI_Request after, int starts) {
    const Recent& recent = recent_[place_of(before)];
    if (recent.request == before && before == after) [[likely]] {
      recent.entry->starts += starts;
    } else {
      look_up_and_count(before, after, starts);
    }
  }

  template <class Visit>
  void for_each(Visit visit) {
    const std::lock_guard lock(mutex_);
    for (auto& [request, entry] : all_) visit(*entry);
  }

 private:
  struct Entry : Persistent, requests::Attachment {
    Entry(PersistentRequests& list, MPI_Request handle, const Persistent& counts)
        : Persistent(counts), owner(list), request(handle) {}
    ~Entry() override { owner.remove(*this); }

    PersistentRequests& owner;
    MPI_Request request;
  };

  // Another thread may have been given the same handle already.
  void remove(Entry& entry) noexcept {
    const std::lock_guard lock(mutex_);
    settle(entry);
    forget_recent(entry.request);
    if (const auto found = all_.find(entry.request); found != all_.end() && found->second == &entry)
      all_.erase(found);
  }

  // Read without the lock, so it stays empty when threads may call at once.
  struct Recent {
    MPI_Request request;
    Persistent* entry;
  };

  static std::size_t place_of(MPI_Request request) {
    return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(request)) * 0x9e3779b1 >> 22;
  }

  void forget_recent(MPI_Request request) {
    if (!threaded) recent_[place_of(request)] = {};
  }

  [[gnu::noinline]] void look_up_and_count(MPI_Request before, MPI_Request after, int starts) noexcept {
    std::unique_lock lock(mutex_);
    const auto found = all_.find(before);
    if (found == all_.end()) return;
    Entry* const entry = found->second;
    entry->starts += starts;
    if (before == after) {
      if (!threaded) recent_[place_of(before)] = {before, entry};
      return;
    }
    forget_recent(before);
    all_.erase(found);
    all_[entry->request = after] = entry;
    lock.unlock();
    requests::note_replacement(before, after);
  }

  std::array<Recent, 1024> recent_{};
  std::mutex mutex_;
  std::unordered_map<MPI_Request, Entry*> all_;
};

}  // namespace mpimux::record
