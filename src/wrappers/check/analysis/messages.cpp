// Matches messages as the MPI has, and compares each with its receive.
#include <algorithm>

#include "wrappers/check/analysis/checks.hpp"
#include "wrappers/check/names.hpp"

namespace mpimux::check::analysis {
namespace {

void match_later(Job& job, Mailbox& mailbox) {
  if (!std::exchange(mailbox.needs_matching, true)) job.to_match.push_back(&mailbox);
}

// Returns whether the receive takes the message away.
bool meet(Job& job, const Held& send, Operation& receive) {
  job.complete(receive);
  if (receive.event().has(flag::only_probes)) return false;
  job.complete(*send);
  const Amount sent = send->event().amount;
  const Amount room = receive.event().amount;
  if (receive.event().has(flag::lacks_amount)) {
    receive.message = send;
  } else if (sent.signature != room.signature || sent.bytes > room.bytes) {
    compare_types(job, *send, receive);
  }
  return true;
}

auto first_for(Mailbox& mailbox, const Operation& receive) {
  return std::ranges::find_if(mailbox.sends, [&](const Held& send) { return can_take(receive, *send); });
}

template <class Change>
void change_receive(Job& job, Operation& receive, Change change) {
  const bool was_undecided = is_undecided(receive);
  change();
  if (!receive.state.is_posted || receive.state.is_done) return;
  Mailbox& mailbox = mailbox_of(receive);
  if (was_undecided && !is_undecided(receive)) --mailbox.undecided;
  match_later(job, mailbox);
}

}  // namespace

Mailbox& mailbox_of(const Operation& message) {
  const int receiver = message.event().type == Type::send ? message.event().peer : message.state.member;
  auto& mailbox = message.state.context->members[receiver].mailbox;
  if (!mailbox) [[unlikely]]
    mailbox = std::make_unique<Mailbox>();
  return *mailbox;
}

bool tags_match(int wanted, int tag) { return wanted == tag || wanted == any_tag; }

bool can_take(const Operation& receive, const Operation& send) {
  const int source = receive.event().peer;
  // In an intercommunicator, each mailbox gets only the other group's messages.
  return (source == send.state.member || source == any_source) &&
         tags_match(receive.event().tag, send.event().tag);
}

bool could_take(const Operation& receive, const Operation& send) {
  return receive.state.was_wildcard ? tags_match(receive.event().tag, send.event().tag)
                                    : can_take(receive, send);
}

bool is_undecided(const Operation& receive) {
  return receive.event().peer == any_source || receive.state.contested_ticks > 0;
}

[[gnu::flatten]] void post_message(Job& job, const Held& message) {
  message->state.is_posted = true;
  if (message->state.is_done || job.has_lost_messages) [[unlikely]]
    return job.complete(*message);
  Mailbox& mailbox = mailbox_of(*message);
  const bool is_send = message->event().type == Type::send;
  if (is_send && !mailbox.races.empty()) note_send(mailbox, *message);
  if (!is_send && is_undecided(*message)) ++mailbox.undecided;
  if (mailbox.undecided > 0 || mailbox.needs_matching) {
    match_later(job, mailbox);
  } else if (is_send) {
    for (;;) {
      const auto found =
          std::ranges::find_if(mailbox.receives, [&](auto& each) { return can_take(*each, *message); });
      if (found == mailbox.receives.end()) break;
      const bool is_taken = meet(job, message, **found);
      mailbox.receives.erase(found);
      if (is_taken) return;
    }
  } else if (const auto found = first_for(mailbox, *message); found != mailbox.sends.end()) {
    if (meet(job, *found, *message)) mailbox.sends.erase(found);
    return;
  }
  (is_send ? mailbox.sends : mailbox.receives).push(message);
}

// A message that an undecided receive could take stays, and so does each later receive that would take it.
void match_all(Job& job, Mailbox& mailbox) {
  mailbox.needs_matching = false;
  std::vector<const Operation*> open;
  bool has_matched = false;
  for (auto receive = mailbox.receives.begin();
       receive != mailbox.receives.end() && !mailbox.sends.empty();) {
    const auto send = first_for(mailbox, **receive);
    const bool is_found = send != mailbox.sends.end();
    if (is_found && !is_undecided(**receive) &&
        std::ranges::none_of(open, [&](const Operation* earlier) { return could_take(*earlier, **send); })) {
      if (meet(job, *send, **receive)) mailbox.sends.erase(send);
      has_matched = true;
    } else if (is_found || (*receive)->state.contested_ticks > 0) {
      open.push_back(&**receive);
    }
    ++receive;
  }
  if (has_matched) mailbox.receives.erase_if([](const Held& each) { return each->state.is_done; });
}

// From one source, the tag that the program gave leads to the same message.
void set_source(Job& job, Operation& receive, int member) {
  if (receive.state.is_presumed) return receive.event().peer == member ? void() : lose_messages(job);
  change_receive(job, receive, [&] {
    receive.state.event.peer = member;
    if (receive.rival && receive.rival->event().peer != member && !receive.state.is_done) {
      constexpr int ticks_of_a_contest = 4;
      receive.state.contested_ticks = ticks_of_a_contest;
      job.contested.push_back(job.ranks[receive.state.rank].slots[receive.event().slot]);
    }
  });
}

void end_contest(Job& job, Operation& receive) {
  change_receive(job, receive, [&] { receive.state.contested_ticks = 0; });
}

void withdraw(Job& job, Operation& message) {
  if (message.state.is_done) return lose_messages(job);
  if (message.state.is_posted) {
    Mailbox& mailbox = mailbox_of(message);
    const bool is_send = message.event().type == Type::send;
    if (!is_send && is_undecided(message)) --mailbox.undecided;
    (is_send ? mailbox.sends : mailbox.receives).erase_if([&](const Held& each) {
      return &*each == &message;
    });
    match_later(job, mailbox);
  }
  job.complete(message);
}

[[gnu::noinline]] void compare_types(Job& job, const Operation& send, const Operation& receive) {
  // The order of their messages is not known.
  if (job.ranks[send.state.rank].has_threads || job.ranks[receive.state.rank].has_threads) return;
  const Amount sent = send.event().amount;
  const Amount room = receive.event().amount;
  const bool agrees = job.signatures.agree(sent, room);
  if (agrees && sent.bytes <= room.bytes) return;
  publish(
      {Kind::type_mismatch,
       agrees ? "a message is longer than its receive." : "a message has another datatype than its receive.",
       {send.call(words("sends ", job.signatures.text_of(sent), " with tag ", send.event().tag)),
        receive.call("has room for " + job.signatures.text_of(room))}});
}

void lose_messages(Job& job) {
  if (std::exchange(job.has_lost_messages, true)) return;
  for (auto& [identity, context] : job.contexts) {
    for (Member& member : context.members) {
      if (!member.mailbox) continue;
      for (auto* queue : {&member.mailbox->sends, &member.mailbox->receives}) {
        for (const Held& each : std::exchange(*queue, {})) job.complete(*each);
      }
      member.mailbox->races.clear();
    }
  }
}

std::string name_of_peer(const Operation& message) {
  if (message.event().peer == any_source) return "any rank";
  const int rank = message.state.context->members[message.event().peer].rank;
  return rank < 0 ? "another rank" : words("rank ", rank);
}

void report_unreceived(const Context& context) {
  for (const Member& member : context.members) {
    if (!member.mailbox || member.mailbox->undecided > 0) continue;
    for (const Held& send : member.mailbox->sends) {
      publish({Kind::unreceived,
               "a message is never received.",
               {send->call(words("sends to ", name_of_peer(*send), " with tag ", send->event().tag))}});
    }
  }
}

}  // namespace mpimux::check::analysis
