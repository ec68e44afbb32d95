// Turns each rank's events into steps, and takes those steps.
#include <algorithm>

#include "wrappers/check/analysis/checks.hpp"

namespace mpimux::check::analysis {
namespace {

using Action = Step::Action;

template <class Element>
Element& grown_to(std::vector<Element>& all, std::size_t index) {
  if (index >= all.size()) [[unlikely]]
    all.resize(index + 1);
  return all[index];
}

void begin_call(Rank& rank) {
  ++rank.calls;
  rank.is_stuck = false;
  rank.ticks_stuck = 0;
  rank.alternatives.clear();
}

void post(Job& job, const Held& operation) {
  operation->event().type == Type::collective ? post_collective(job, operation)
                                              : post_message(job, operation);
}

void add_wait(Rank& rank, const Event& event, const Held& operation) {
  if (!operation->state.is_done)
    rank.backlog.push(Action::wait, operation, rank.calls, rank.sites[event.site],
                      event.has(flag::is_polled));
}

void take_operation(Job& job, int number, const Event& event) {
  Rank& rank = job.ranks[number];
  const auto& [context, membership] = rank.contexts[event.context];
  Held& operation = grown_to(rank.slots, event.slot);
  operation.renew();
  auto& state = operation->state;
  state = {event, rank.sites[event.site], context, number, membership.member, membership.first_peer};
  if (event.type == Type::collective) {
    operation->shares.swap(rank.shares);
    rank.shares.clear();
  } else {
    state.was_wildcard = event.peer == any_source;
    if (!state.was_wildcard) state.event.peer += membership.first_peer;
    if (event.type == Type::receive && (state.was_wildcard || !rank.open_wildcards.empty()))
      note_receive(job, operation);
  }
  rank.backlog.empty() && !job.must_stop ? post(job, operation)
                                         : rank.backlog.push(Action::post, operation, rank.calls);
  if (event.has(flag::waits)) add_wait(rank, event, operation);
}

void join_context(Job& job, int rank, const Event& event) {
  // The identity takes the place of the peer and the tag.
  const std::uint64_t identity =
      std::uint64_t{static_cast<std::uint32_t>(event.peer)} << 32 | static_cast<std::uint32_t>(event.tag);
  Context& context = job.contexts[identity];
  context.identity = identity;
  context.is_inter = event.membership().is_inter != 0;
  context.members.resize(event.membership().members);
  context.members[event.membership().member].rank = rank;
  grown_to(job.ranks[rank].contexts, event.context) = {&context, event.membership()};
}

// One that has something left stays for the report at the end.
void leave_context(Job& job, Context& context) {
  if (++context.members_gone < std::ssize(context.members) || !context.collectives.empty()) return;
  const auto is_busy = [](const Member& each) {
    return each.mailbox &&
           (each.mailbox->needs_matching || !each.mailbox->sends.empty() || !each.mailbox->receives.empty());
  };
  if (std::ranges::any_of(context.members, is_busy)) return;
  report_races(context);
  job.contexts.erase(context.identity);
}

void take_steps(Job& job, Rank& rank) {
  for (; !rank.backlog.empty(); rank.backlog.pop()) {
    const Step& step = rank.backlog.front();
    switch (step.action) {
      case Action::post: post(job, step.operation); break;
      case Action::wait:
        if (!step.operation->state.is_done && !rank.may_have_threads) return;
        if (rank.once_past) [[unlikely]]
          publish(*std::exchange(rank.once_past, std::nullopt));
        break;
      case Action::leave_context: leave_context(job, *step.operation->state.context); break;
      case Action::lose_track: lose_messages(job); break;
    }
  }
}

[[gnu::noinline]] void take_rare_event(Job& job, int number, const Event& event) {
  Rank& rank = job.ranks[number];
  switch (event.type) {
    case Type::typed: {
      Operation& probe = *rank.slots[event.slot];
      probe.state.event.amount = event.amount;
      probe.state.event.flags &= ~flag::lacks_amount;
      probe.state.place = rank.sites[event.site];
      if (probe.message) compare_types(job, *probe.message, probe);
      break;
    }
    case Type::withdrawn:
      std::erase_if(rank.open_wildcards,
                    [&](const Held& each) { return &*each == &*rank.slots[event.slot]; });
      withdraw(job, *rank.slots[event.slot]);
      break;
    case Type::access:
      note_access(rank.contexts[event.context].context->members[event.peer],
                  {event, number, rank.sites[event.site]});
      break;
    case Type::context: join_context(job, number, event); break;
    case Type::context_ends: {
      const Held holder = Held::make();
      holder->state = {.context = std::exchange(rank.contexts[event.context].context, nullptr)};
      rank.backlog.push(Action::leave_context, holder, rank.calls);
      break;
    }
    case Type::lost: rank.backlog.push(Action::lose_track, Held(), rank.calls); break;
    case Type::alternative: rank.alternatives.push_back(rank.slots[event.slot]); break;
    case Type::outlives_world: job.outlives_world = true; break;
    case Type::stuck: rank.is_stuck = true; break;
    case Type::has_threads: rank.has_threads = true; [[fallthrough]];
    case Type::may_have_threads: rank.may_have_threads = true; break;
    default: begin_call(rank); break;
  }
}

}  // namespace

void take_event(Job& job, int number, const Event& event) {
  Rank& rank = job.ranks[number];
  if (event.type <= Type::wait) [[likely]] {
    if (!event.has(flag::continues_call)) begin_call(rank);
    if (event.type != Type::wait) return take_operation(job, number, event);
    add_wait(rank, event, rank.slots[event.slot]);
  } else if (event.type == Type::share) {
    rank.shares.push_back(event);
  } else if (event.type == Type::matched) {
    Operation& receive = *rank.slots[event.slot];
    std::erase_if(rank.open_wildcards, [&](const Held& each) { return &*each == &receive; });
    set_source(job, receive, event.peer + receive.state.first_peer);
  } else {
    take_rare_event(job, number, event);
  }
}

void advance(Job& job) {
  while (!job.must_stop && !(job.ready.empty() && job.to_match.empty())) {
    if (job.ready.empty()) {
      Mailbox& mailbox = *job.to_match.back();
      job.to_match.pop_back();
      match_all(job, mailbox);
      continue;
    }
    Rank& rank = job.ranks[job.ready.back()];
    job.ready.pop_back();
    take_steps(job, rank);
    rank.is_ready = false;
  }
}

void let_pass(Job& job, int number) {
  Rank& rank = job.ranks[number];
  auto& state = rank.backlog.front().operation->state;
  const bool is_buffered = state.event.type == Type::send && state.event.has(flag::may_finish_early);
  if (!is_buffered && !state.is_done && !std::exchange(state.is_outrun, true)) ++job.outrun_operations;
  rank.backlog.pop();
  rank.once_past.reset();
  job.wake(number);
}

}  // namespace mpimux::check::analysis
