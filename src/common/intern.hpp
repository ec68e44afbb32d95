// Gives a value an address that outlives the call that needs it.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>

namespace mpimux {

// The address of a copy of `value` that never moves or changes, or null if memory has run out.
[[gnu::noinline]] inline const std::intptr_t* intern(std::intptr_t value) noexcept try {
  static std::mutex mutex;
  static auto& values = *new std::set<std::intptr_t>;
  const std::lock_guard lock(mutex);
  return &*values.insert(value).first;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace mpimux
