// Storage that has to outlive the call that makes it.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

namespace mpimux {

// The address of a copy of `value` that never moves or changes, or null if memory has run out.
[[gnu::noinline]] inline const std::intptr_t* lasting(std::intptr_t value) noexcept try {
  static std::mutex mutex;
  static auto& values = *new std::set<std::intptr_t>;
  const std::lock_guard lock(mutex);
  return &*values.insert(value).first;
} catch (const std::bad_alloc&) {
  return nullptr;
}

// Keeps memory from malloc for a request whose end cannot be seen. A request has two places, for its send
// and its receive side; when the MPI gives out the same handle again, the old request is over.
inline void keep_until_reused(std::intptr_t request, void* memory) noexcept {
  struct Places {
    void* memory[2] = {};
    int next = 0;
  };
  static std::mutex mutex;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): the request is under way, and cannot fail now
  static auto& kept = *new std::unordered_map<std::intptr_t, Places>;
  const std::lock_guard lock(mutex);
  Places& places = kept[request];
  std::free(places.memory[places.next]);
  places.memory[places.next] = memory;
  places.next ^= 1;
}

}  // namespace mpimux
