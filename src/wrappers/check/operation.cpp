// Starts and ends operations.
#include "wrappers/check/operation.hpp"

#include "wrappers/check/call.hpp"
#include "wrappers/check/places.hpp"

namespace mpimux::check {
namespace {

Operation* spare = nullptr;
std::uint32_t slots = 0;

[[gnu::noinline]] void define(Site& site) {
  // Only the tracer has a use for this field.
  site.entry_head = 0;
  the_log.define(words("site\t", site.number, as_fields(place_of(site)), "\n"));
}

}  // namespace

int number_of(Site& site) {
  if (site.entry_head != 0) [[unlikely]]
    define(site);
  return site.number;
}

Operation& Operation::make(Site& site) {
  Operation* made = spare;
  if (made == nullptr) [[unlikely]] {
    made = new Operation{slots};
    slots += made->events.size();
  }
  spare = std::exchange(made->next, nullptr);
  made->site = &site;
  return *made;
}

void Operation::discard(const Site* ending) {
  release_buffers(ending);
  read.region = {};
  read.outlives_operation = true;
  written.region = {};
  sort = Sort::other;
  is_persistent = is_active = is_wildcard = is_cancelled = false;
  event_count = 0;
  shares.clear();
  context.reset();
  next = std::exchange(spare, this);
}

[[gnu::flatten]] void Operation::start(Call& call, bool waits) {
  is_active = true;
  is_cancelled = false;
  if (read.region.overlaps(written.region) && !read.region.is_empty() && !written.region.is_empty())
      [[unlikely]]
    complain(Kind::overlap, call.site, "the buffer that a call reads overlaps the one that it writes.");
  read.check_overlap(call.site);
  written.check_overlap(call.site);
  if (!waits) {
    read.hold(call.site);
    written.hold(call.site);
  }
  if (event_count == 0) return;
  const int site_number = number_of(*site);
  const bool waits_at_once = waits && event_count == 1 && !events[0].has(flag::never_waits);
  if (waits_at_once) call.will_wait();
  for (const Event& share : shares) the_log.add(share);
  for (const Event& event : parts()) call.tell(event, site_number, waits_at_once ? flag::waits : 0);
  if (waits && event_count > 1) tell_wait(call, false);
}

void Operation::tell_wait(Call& call, bool is_polled) const {
  for (const Event& event : parts()) {
    // A send that the program has only found complete may as well have been buffered.
    const bool is_free = event.has(flag::never_waits) ||
                         (is_polled && event.type == Type::send && event.has(flag::may_finish_early));
    if (is_free) continue;
    if (!is_polled) call.will_wait();
    call.tell({.type = Type::wait, .slot = event.slot}, number_of(call.site),
              is_polled || is_cancelled ? flag::is_polled : 0);
  }
}

void Operation::tell_outcome(const MPI_Status& status) const {
  int was_cancelled = 0;
  if (is_cancelled) internal_calls.Test_cancelled(&status, &was_cancelled);
  if (was_cancelled != 0) {
    for (const Event& event : parts()) the_log.add({.type = Type::withdrawn, .slot = event.slot});
  } else if (is_wildcard) {
    the_log.add({.type = Type::matched, .slot = first_slot, .peer = status.MPI_SOURCE});
  }
}

}  // namespace mpimux::check
