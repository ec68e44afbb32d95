// A message, collective or one-sided call, from its start to its end.
#pragma once

#include "wrappers/check/buffers.hpp"
#include "wrappers/check/contexts.hpp"

namespace mpimux::check {

struct Operation {
  enum class Sort : std::uint8_t { other, send, receive, collective };

  static Operation& make(Site& site);
  // Gives it back for reuse.
  void discard(const Site* ending);

  void add_event(Event event) {
    event.slot = first_slot + event_count;
    events[event_count++] = event;
  }
  [[nodiscard]] std::span<const Event> parts() const { return {events.data(), event_count}; }

  // Checks its buffers, and tells the analysis.
  void start(Call& call, bool waits);
  void release_buffers(const Site* ending) {
    read.release(ending);
    written.release(ending);
  }

  // Tell the analysis that the call waits for it, or has found it complete; and what its status says.
  void tell_wait(Call& call, bool is_polled) const;
  void tell_outcome(const MPI_Status& status) const;
  [[nodiscard]] bool needs_status() const { return is_wildcard || is_cancelled; }

  const std::uint32_t first_slot;
  Site* site = nullptr;
  Sort sort = Sort::other;  // an exchange counts as a receive
  bool is_persistent = false, is_active = false, is_wildcard = false, is_cancelled = false;
  std::size_t event_count = 0;
  std::array<Event, 2> events{};  // a receive comes first
  std::vector<Event> shares{};
  Buffer read{false}, written{true};
  std::shared_ptr<Context> context{};  // of a persistent one, which may outlive its communicator
  int target = 0;                      // of a one-sided one
  std::uint64_t serial = 0;            // among those that have a request
  Operation* next = nullptr;           // with the same request, or among the spare ones
};

// The number under which the analysis knows the site.
int number_of(Site& site);

}  // namespace mpimux::check
