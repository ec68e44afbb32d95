// Remembers the communicator of each matched message.
#include <mutex>
#include <unordered_map>

#include "wrappers/groups.hpp"

namespace mpimux::record {
namespace {

// Most messages are received right after their probe, and find their place free.
struct Place {
  std::atomic<bool> is_taken;
  std::atomic<MPI_Message> message;
  Group group;
};
std::array<Place, 256> places;

Place& place_of(MPI_Message message) {
  return places[static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(message)) * 0x9e3779b1 >> 24];
}

std::mutex mutex;

auto& others() {
  static auto& all = *new std::unordered_map<MPI_Message, Group>;
  return all;
}

}  // namespace

void remember_message(MPI_Message message, const Group& group) noexcept {
  // All probes of MPI_PROC_NULL give this one.
  if (message == MPI_MESSAGE_NO_PROC) return;
  if (Place& place = place_of(message); !place.is_taken.exchange(true, std::memory_order_acquire))
      [[likely]] {
    place.group = group;
    return place.message.store(message, std::memory_order_release);
  }
  const std::lock_guard lock(mutex);
  others()[message] = group;
}

Group take_message(MPI_Message message) noexcept {
  if (message == nullptr) return {};
  if (Place& place = place_of(message); place.message.load(std::memory_order_acquire) == message) [[likely]] {
    const Group group = place.group;
    place.message.store(nullptr, std::memory_order_relaxed);
    place.is_taken.store(false, std::memory_order_release);
    return group;
  }
  const std::lock_guard lock(mutex);
  const auto node = others().extract(message);
  return node.empty() ? Group{} : node.mapped();
}

}  // namespace mpimux::record
