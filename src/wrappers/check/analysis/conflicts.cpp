// Finds one-sided accesses that conflict at their target.
#include "wrappers/check/analysis/checks.hpp"
#include "wrappers/check/names.hpp"

namespace mpimux::check::analysis {
namespace {

bool conflict(const RecentAccess& first, const RecentAccess& second) {
  const Event& one = first.event;
  const Event& other = second.event;
  return one.access().start < other.access().end && other.access().start < one.access().end &&
         (first.rank == second.rank ? one.tag == other.tag : one.slot == other.slot && one.slot != 0) &&
         ((one.flags | other.flags) & flag::writes) != 0 && (one.flags & other.flags & flag::is_atomic) == 0;
}

Finding::Call call_of(const RecentAccess& access) {
  const Event& event = access.event;
  return {access.rank, access.place,
          words(event.has(flag::writes) ? "writes" : "reads", " bytes ", event.access().start, " to ",
                event.access().end - 1)};
}

}  // namespace

void note_access(Member& target, const RecentAccess& access) {
  constexpr std::size_t most_recent = 128;
  for (const RecentAccess& earlier : target.accesses) {
    if (!conflict(earlier, access)) continue;
    publish({Kind::conflict,
             words("two accesses to the window of ",
                   target.rank < 0 ? "another rank" : words("rank ", target.rank),
                   " overlap in one epoch, so the result is undefined."),
             {call_of(earlier), call_of(access)}});
    break;
  }
  if (target.accesses.size() < most_recent) target.accesses.push_back(access);
  target.accesses[target.accesses_so_far++ % most_recent] = access;
}

}  // namespace mpimux::check::analysis
