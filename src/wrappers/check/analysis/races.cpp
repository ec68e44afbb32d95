// Finds a wildcard receive that could have taken the message that a later receive needs.
//
// That is sure only if the later one, its rival, was posted before the program could know the first's match.
// The replay then holds that match back for a moment. If the rival's message turns up meanwhile, nothing
// orders the two. It matters if that sender has no further message for the rival.
#include <algorithm>
#include <map>

#include "wrappers/check/analysis/checks.hpp"
#include "wrappers/check/names.hpp"

namespace mpimux::check::analysis {
namespace {

// Returns whether the contest is decided.
bool judge(Job& job, const Operation& wildcard) {
  const Operation& rival = *wildcard.rival;
  if (!wildcard.state.is_posted || !rival.state.is_posted) return false;
  Mailbox& mailbox = mailbox_of(wildcard);
  const auto serves_rival = [&](const Held& send) { return can_take(rival, *send); };
  const auto send = std::ranges::find_if(mailbox.sends, serves_rival);
  if (send == mailbox.sends.end()) return false;
  const auto earlier =
      std::ranges::find_if(mailbox.receives, [&](auto& each) { return could_take(*each, **send); });
  if (&**earlier == &wildcard && job.outrun_operations == 0 &&
      std::ranges::count_if(mailbox.sends, serves_rival) == 1) {
    mailbox.races.push_back({rival.event().peer,
                             rival.event().tag,
                             {Kind::wildcard_race,
                              "a receive from any source can take the only message for a later receive, "
                              "which then never completes.",
                              {wildcard.call("took the message of " + name_of_peer(wildcard) + " this time"),
                               (*send)->call("could have come first"), rival.call("needs that message")}}});
  }
  return true;
}

}  // namespace

void note_receive(Job& job, const Held& receive) {
  // Each contest holds the replay up.
  constexpr std::size_t most_open = 8, most_contests_for_a_place = 64;
  static auto& contests = *new std::map<const Place*, std::size_t>;
  Rank& rank = job.ranks[receive->state.rank];
  if (receive->event().has(flag::only_probes) || rank.may_have_threads) return;
  if (receive->state.was_wildcard) {
    if (rank.open_wildcards.size() < most_open) rank.open_wildcards.push_back(receive);
    return;
  }
  for (const Held& wildcard : rank.open_wildcards) {
    const int tag = receive->event().tag;
    if (wildcard->rival || wildcard->state.context != receive->state.context ||
        (tag != any_tag && !tags_match(wildcard->event().tag, tag)))
      continue;
    if (++contests[receive->state.place] <= most_contests_for_a_place) wildcard->rival = receive;
  }
}

void note_send(Mailbox& mailbox, const Operation& send) {
  std::erase_if(mailbox.races, [&](const Race& race) {
    return race.sender == send.state.member && tags_match(race.tag, send.event().tag);
  });
}

void judge_contests(Job& job, bool ends_all) {
  std::erase_if(job.contested, [&](const Held& wildcard) {
    auto& state = wildcard->state;
    if (!state.is_done && !wildcard->rival->state.is_done && !judge(job, *wildcard) && !ends_all &&
        state.contested_ticks > 1) {
      --state.contested_ticks;
      return false;
    }
    end_contest(job, *wildcard);
    return true;
  });
  advance(job);
}

void report_races(const Context& context) {
  for (const Member& member : context.members) {
    if (!member.mailbox) continue;
    for (const Race& race : member.mailbox->races) publish(race.finding);
  }
}

}  // namespace mpimux::check::analysis
