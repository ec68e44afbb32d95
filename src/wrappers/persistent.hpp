// The profile's persistent requests, whose bytes count at each start.
#pragma once

#include <mutex>
#include <unordered_map>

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

class PersistentRequests {
 public:
  void add(MPI_Request request, const Persistent& entry) noexcept {
    const std::lock_guard lock(mutex_);
    all_[request] = entry;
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

  Persistent take(MPI_Request request) noexcept {
    const std::lock_guard lock(mutex_);
    forget_recent(request);
    const auto node = all_.extract(request);
    return node.empty() ? Persistent{} : node.mapped();
  }

  template <class Visit>
  void for_each(Visit visit) {
    const std::lock_guard lock(mutex_);
    for (auto& [request, entry] : all_) visit(entry);
  }

 private:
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
    const std::lock_guard lock(mutex_);
    const auto found = all_.find(before);
    if (found == all_.end()) return;
    found->second.starts += starts;
    if (before != after) {
      forget_recent(before);
      all_[after] = all_.extract(found).mapped();
    } else if (!threaded) {
      recent_[place_of(before)] = {before, &found->second};
    }
  }

  std::array<Recent, 1024> recent_{};
  std::mutex mutex_;
  std::unordered_map<MPI_Request, Persistent> all_;
};

}  // namespace mpimux::record
