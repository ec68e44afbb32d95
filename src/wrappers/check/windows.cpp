// Follows each window's epochs, and describes its accesses.
#include "wrappers/check/windows.hpp"

#include <map>

#include "wrappers/check/arguments.hpp"
#include "wrappers/check/collectives.hpp"
#include "wrappers/check/messages.hpp"
#include "wrappers/group_ranks.hpp"

namespace mpimux::check {

struct Window {
  struct Extent {
    std::int64_t size, unit;
  };
  struct Lock {
    const Site* site;
    bool is_exclusive;
  };
  struct Epoch {
    const Site* site;
    std::vector<int> ranks;  // sorted
  };

  std::vector<Extent> extents;  // of each rank; none in a dynamic window
  Region own;
  bool is_after_fence = false;
  const Site* unfenced_access = nullptr;  // that needs a fence to end it
  std::map<int, Lock> locks;              // by target
  std::optional<Epoch> access, exposure;
  std::vector<Operation*> pending;
  std::int32_t round = 0;  // changes whenever an access may have been completed
};

namespace {

constexpr int posted_tag = 1, completed_tag = 2;

// Under shared locks, ranks can order their accesses by a flag in a window, which no check sees. Two accesses
// surely are concurrent if both ranks have only locked and accessed since the same collective.
struct SinceCollective {
  std::uint64_t moment = 0, calls = 0;

  [[nodiscard]] bool holds() const {
    return calls + 1 == Call::communicating_calls && !Thread::are_concurrent() && !has_shared_memory;
  }
  void extend() { calls += holds() ? 1 : 0; }

  bool has_shared_memory = false;
} since_collective;

void complete_pending(Call& call, int target) {
  Window& window = *call.window;
  ++window.round;
  std::erase_if(window.pending, [&](Operation* each) {
    if (target != all_targets && each->target != target) return false;
    each->discard(Thread::are_concurrent() ? nullptr : &call.site);
    return true;
  });
}

void refuse(Call& call, const std::string& text, const Site* opened = nullptr) {
  complain(Kind::epoch, call.site, text, {opened, "is still open"});
}

// The site that has opened an access epoch, or null.
const Site* open_access(const Window& window, bool counts_locks) {
  if (window.access) return window.access->site;
  return counts_locks && !window.locks.empty() ? window.locks.begin()->second.site : nullptr;
}

void check_no_epoch(Call& call, bool counts_locks) {
  const Site* open = open_access(*call.window, counts_locks);
  if (open == nullptr) open = call.window->unfenced_access;
  if (open != nullptr) refuse(call, "an epoch begins before the last has ended.", open);
}

std::optional<Window::Epoch> epoch_with(Call& call, MPI_Win win, MPI_Group group) {
  call.uses(win, "win");
  call.uses(group, "group");
  if (!call.window || !call.is_valid) return std::nullopt;
  return call.unlocked([&] {
    MPI_Group whole = MPI_GROUP_NULL;
    int size = 0;
    internal_calls.Group_size(group, &size);
    internal_calls.Win_get_group(win, &whole);
    std::vector<int> ranks = record::ranks_in(whole, group, size);
    internal_calls.Group_free(&whole);
    std::erase(ranks, MPI_UNDEFINED);
    std::ranges::sort(ranks);
    return Window::Epoch{&call.site, ranks};
  });
}

// Returns what the access shares with the concurrent ones of other ranks, or 0.
std::uint32_t check_epoch(Call& call, int target) {
  Window& window = *call.window;
  auto lock = window.locks.find(all_targets);
  if (lock == window.locks.end()) lock = window.locks.find(target);
  if (lock != window.locks.end())
    return !lock->second.is_exclusive && since_collective.holds() ? since_collective.moment | 1 : 0;
  if (window.access && std::ranges::binary_search(window.access->ranks, target)) return 0;
  if (window.is_after_fence && open_access(window, true) == nullptr && call.is_blocking()) {
    window.unfenced_access = &call.site;
    return call.context->moment() | 1;
  }
  // The MPIs take a call with a request in any epoch.
  if (!window.is_after_fence || open_access(window, true) != nullptr)
    complain(Kind::epoch, call.site, words("the window of rank ", target, " is accessed outside an epoch."));
  return 0;
}

void tell_access(Call& call, int target, Access access, std::uint8_t flags, std::uint32_t concurrency) {
  if (access.start >= access.end || !call.context->is_followed() || Thread::are_concurrent()) return;
  Event event{.type = Type::access,
              .flags = flags,
              .site = number_of(call.site),
              .slot = concurrency,
              .context = call.context->number,
              .peer = target,
              .tag = call.window->round};
  event.amount = std::bit_cast<Amount>(access);
  the_log.add(event);
}

void tell_own_access(Call& call, Region region, std::uint8_t flags, std::uint32_t concurrency) {
  const Region own = call.window->own;
  if (!region.overlaps(own)) return;
  tell_access(call, call.context->rank,
              {static_cast<std::int64_t>(std::max(region.start, own.start) - own.start),
               static_cast<std::int64_t>(std::min(region.end, own.end) - own.start)},
              flags, concurrency);
}

// Returns the bytes that it surely touches.
Access check_bounds(Call& call, const Transfer& transfer, const Layout& layout) {
  const auto& extents = call.window->extents;
  const std::int64_t start = transfer.displacement * (extents.empty() ? 1 : extents[transfer.target].unit);
  const std::int64_t reach = (transfer.count - 1) * layout.extent;
  const std::int64_t lowest = start + layout.true_lower + std::min<std::int64_t>(reach, 0);
  const std::int64_t highest =
      start + layout.true_lower + layout.true_extent + std::max<std::int64_t>(reach, 0);
  if (!extents.empty() && (lowest < 0 || highest > extents[transfer.target].size)) {
    complain(Kind::outside_window, call.site,
             words("bytes ", lowest, " to ", highest - 1, " are accessed, and the window of rank ",
                   transfer.target, " has ", extents[transfer.target].size, "."));
  }
  const Region region = layout.region(start, transfer.count);
  return {static_cast<std::int64_t>(region.start), static_cast<std::int64_t>(region.end)};
}

// As if the one were sent to the other.
void check_fit(Call& call, Amount from, Amount to) {
  if (from.bytes > to.bytes || !known_signatures().agree(from, to)) {
    complain(Kind::type_mismatch, call.site,
             words("a one-sided call moves ", known_signatures().text_of(from), " into room for ",
                   known_signatures().text_of(to), "."));
  }
}

}  // namespace

void note_collective(Call& call) {
  if (call.context == nullptr || !call.context->is_followed()) return;
  since_collective.moment = call.context->moment();
  since_collective.calls = Call::communicating_calls;
}

void makes_window(Call& call, const void* base, MPI_Aint size, MPI_Aint unit) {
  call.counts(size, "the size");
  if (unit <= 0) call.reject(Kind::argument, words("the displacement unit is ", unit, "."));
  if (base == nullptr && size > 0)
    call.reject(Kind::argument, words("the window has ", size, " bytes at a null address."));
  collective(call);
}

void made_window(Call& call, MPI_Win win, MPI_Comm comm) {
  if (call.context == nullptr) return;
  const auto window = std::make_shared<Window>();
  const int flavour = call.unlocked([&] {
    const auto attribute = [&](int keyval) {
      void* value = nullptr;
      int is_set = 0;
      internal_calls.Win_get_attr(win, keyval, &value, &is_set);
      return value;
    };
    const int made_as = *static_cast<const int*>(attribute(MPI_WIN_CREATE_FLAVOR));
    // Ranks beyond the world may not be checked, and would not take part.
    if (made_as == MPI_WIN_FLAVOR_DYNAMIC || !call.context->is_followed()) return made_as;
    const Window::Extent own{*static_cast<const MPI_Aint*>(attribute(MPI_WIN_SIZE)),
                             *static_cast<const int*>(attribute(MPI_WIN_DISP_UNIT))};
    window->own.start = reinterpret_cast<std::uintptr_t>(attribute(MPI_WIN_BASE));
    window->own.end = window->own.start + own.size;
    window->extents.resize(call.context->size);
    internal_calls.Allgather(&own, 2, MPI_INT64_T, window->extents.data(), 2, MPI_INT64_T, comm);
    return made_as;
  });
  since_collective.has_shared_memory |= flavour == MPI_WIN_FLAVOR_SHARED;
  duplicated(call, win);
  object_of(win).window = window;
}

void frees_window(Call& call) {
  if (!call.window) return;
  const Window& window = *call.window;
  for (const Site* open : {open_access(window, true), window.unfenced_access,
                           window.exposure ? window.exposure->site : nullptr}) {
    if (open != nullptr) refuse(call, "a window is freed before its epoch has ended.", open);
  }
  complete_pending(call, all_targets);
  collective(call);
}

void fences(Call& call, int assertions) {
  if (!call.window) return;
  Window& window = *call.window;
  if (const Site* open = window.exposure ? window.exposure->site : open_access(window, true))
    refuse(call, "a fence comes within another kind of epoch.", open);
  if ((assertions & MPI_MODE_NOPRECEDE) != 0 && window.unfenced_access != nullptr)
    refuse(call, "a fence with MPI_MODE_NOPRECEDE has an access to complete.", window.unfenced_access);
  window.is_after_fence = (assertions & MPI_MODE_NOSUCCEED) == 0;
  window.unfenced_access = nullptr;
  complete_pending(call, all_targets);
  collective(call);
}

void locks(Call& call, int target, int lock_type) {
  if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
    return call.reject(Kind::argument, "the lock is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE.");
  if (!call.window || (target != all_targets && !check_rank(call, target, "target"))) return;
  auto& held = call.window->locks;
  check_no_epoch(call, target == all_targets);
  for (const int other : {target, all_targets}) {
    if (target != all_targets && held.contains(other))
      refuse(call, words("the window of rank ", target, " is locked twice."), held[other].site);
  }
  held[target] = {&call.site, lock_type == MPI_LOCK_EXCLUSIVE};
  if (lock_type != MPI_LOCK_EXCLUSIVE) since_collective.extend();
}

void unlocks(Call& call, int target) {
  if (!call.window || target == MPI_PROC_NULL) return;
  if (call.window->locks.erase(target) == 0)
    refuse(call, "a window is unlocked that is not locked in that way.");
  complete_pending(call, target);
}

void flushes(Call& call, int target) {
  if (!call.window || target == MPI_PROC_NULL) return;
  if (call.window->locks.empty()) refuse(call, "a window is flushed that is not locked.");
  complete_pending(call, target);
}

void starts_access(Call& call, MPI_Win win, MPI_Group group) {
  auto epoch = epoch_with(call, win, group);
  if (!epoch) return;
  check_no_epoch(call, true);
  for (const int target : epoch->ranks)
    signal(call, Type::receive, target, posted_tag, flag::may_finish_early);
  call.window->access = std::move(epoch);
}

void completes_access(Call& call) {
  if (!call.window) return;
  if (!call.window->access) return refuse(call, "an epoch is completed that MPI_Win_start has not begun.");
  complete_pending(call, all_targets);
  const auto epoch = std::exchange(call.window->access, std::nullopt);
  for (const int target : epoch->ranks) signal(call, Type::send, target, completed_tag, buffered);
}

void posts(Call& call, MPI_Win win, MPI_Group group) {
  auto epoch = epoch_with(call, win, group);
  if (!epoch) return;
  if (call.window->exposure) refuse(call, "a window is exposed twice.", call.window->exposure->site);
  for (const int origin : epoch->ranks) signal(call, Type::send, origin, posted_tag, buffered);
  call.window->exposure = std::move(epoch);
}

void ends_exposure(Call& call, bool is_polled) {
  if (!call.window) return;
  if (!call.window->exposure) return refuse(call, "an epoch is ended that MPI_Win_post has not begun.");
  const auto epoch = std::exchange(call.window->exposure, std::nullopt);
  for (const int origin : epoch->ranks)
    signal(call, Type::receive, origin, completed_tag, is_polled ? flag::is_polled : 0);
}

void transfers(Call& call, const Transfer& transfer) {
  constexpr std::size_t most_pending = 1024;
  if (transfer.target == MPI_PROC_NULL) return;
  const bool only_reads = !transfer.origin || transfer.op == MPI_NO_OP;
  const Contents origin = only_reads ? Contents{} : contents_of(call, *transfer.origin);
  const Contents result = transfer.result ? contents_of(call, *transfer.result) : Contents{};
  const Layout layout = layout_of(call, transfer.type);
  call.counts(transfer.count, "the target's count");
  if (transfer.op) check_operator(call, *transfer.op, transfer.type, true);
  if (!check_rank(call, transfer.target, "target") || !call.is_valid || !call.window) return;
  const std::uint32_t concurrency = check_epoch(call, transfer.target);
  const Amount amount = layout.amount(transfer.count);
  check_fit(call, origin.amount, amount);
  if (transfer.result) check_fit(call, amount, result.amount);
  if (amount.bytes == 0) return;

  Access access = check_bounds(call, transfer, layout);
  if (!only_reads && origin.amount.bytes < amount.bytes) access = {};
  tell_access(call, transfer.target, access,
              (only_reads ? 0 : flag::writes) | (transfer.op ? flag::is_atomic : 0), concurrency);
  tell_own_access(call, origin.region, 0, concurrency);
  tell_own_access(call, result.region, flag::writes, concurrency);
  // Its request or a flush may complete it. And an MPI may fill a result at once, which the program may act
  // on.
  if (!call.is_blocking()) ++call.window->round;
  if (!transfer.result) since_collective.extend();

  Operation& operation = Operation::make(call.site);
  operation.read.region = origin.region;
  operation.written.region = result.region;
  operation.target = transfer.target;
  const bool stays = call.is_blocking() && call.window->pending.size() < most_pending;
  operation.start(call, !stays);
  stays ? call.window->pending.push_back(&operation) : operation.discard(nullptr);
}

}  // namespace mpimux::check
