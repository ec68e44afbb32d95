// Finds cycles of waits in the replay. Where the real ranks have gone on, the MPI has hidden a deadlock.
// Where they are stuck, it is real.
#include <algorithm>
#include <map>

#include "wrappers/check/analysis/checks.hpp"
#include "wrappers/check/names.hpp"
#include "wrappers/wait_graph.hpp"

namespace mpimux::check::analysis {
namespace {

bool is_waiting(const Rank& rank) {
  return !rank.may_have_threads && (!rank.backlog.empty() || (rank.is_stuck && !rank.alternatives.empty()));
}

const Operation& awaited_by(const Rank& rank) {
  return rank.backlog.empty() ? *rank.alternatives.front() : *rank.backlog.front().operation;
}

bool may_be_let_pass(const Rank& rank) {
  return rank.has_passed() && awaited_by(rank).event().has(flag::may_finish_early);
}

// Whether it has a possible partner already, and only an undecided receive keeps them apart.
bool has_partner(const Operation& message) {
  const Mailbox& mailbox = mailbox_of(message);
  if (mailbox.undecided == 0) return false;
  if (message.event().type == Type::send)
    return std::ranges::any_of(mailbox.receives, [&](const Held& each) { return can_take(*each, message); });
  return std::ranges::any_of(mailbox.sends, [&](const Held& each) { return can_take(message, *each); });
}

// The ranks are its first nodes.
class Waits {
 public:
  explicit Waits(const Job& job)
      : graph(static_cast<int>(job.ranks.size())), job_(job), free_(graph.add_node()) {
    for (int number = 0; const Rank& rank : job.ranks) {
      if (is_waiting(rank) && !rank.backlog.empty()) {
        graph.add_wait(number, node_for(awaited_by(rank)));
      } else if (is_waiting(rank)) {
        graph.let_one_be_enough(number);
        for (const Held& each : rank.alternatives) graph.add_wait(number, node_for(*each));
      }
      ++number;
    }
  }

  WaitGraph graph;

 private:
  [[nodiscard]] int node_of(const Member& member) const { return member.rank < 0 ? free_ : member.rank; }

  int node_for(const Operation& operation) {
    if (operation.state.is_done) return free_;
    const auto& members = operation.state.context->members;
    if (operation.event().type == Type::collective) return node_for_collective(operation);
    if (has_partner(operation)) return free_;
    if (operation.event().peer != any_source) return node_of(members[operation.event().peer]);
    const auto is_busy = [&](const Member& each) {
      return each.rank < 0 || !is_waiting(job_.ranks[each.rank]);
    };
    if (!job_.ranks[operation.state.rank].is_stuck || std::ranges::any_of(members, is_busy)) return free_;
    const int node = graph.add_node();
    graph.let_one_be_enough(node);
    for (const Member& each : members) {
      if (each.rank != operation.state.rank || members.size() == 1) graph.add_wait(node, each.rank);
    }
    return node;
  }

  int node_for_collective(const Operation& operation) {
    const auto [entry, is_new] =
        collectives_.try_emplace({operation.state.context, operation.state.sequence});
    if (!is_new) return entry->second;
    entry->second = graph.add_node();
    for (const Member& each : operation.state.context->members) {
      if (each.collectives <= operation.state.sequence) graph.add_wait(entry->second, node_of(each));
    }
    return entry->second;
  }

  const Job& job_;
  int free_;
  std::map<std::pair<const Context*, std::uint64_t>, int> collectives_;
};

std::string need_of(const Operation& operation, int next_rank) {
  const Event& event = operation.event();
  if (event.type == Type::collective) return words("waits for rank ", next_rank, " to call it too");
  const std::string tag = event.tag == any_tag ? "any tag" : words("tag ", event.tag);
  return event.type == Type::send
             ? words("waits for ", name_of_peer(operation), " to receive its message with ", tag)
             : words("waits for a message from ", name_of_peer(operation), " with ", tag);
}

Finding describe(const Job& job, const std::vector<int>& cycle, Kind kind) {
  constexpr std::size_t most_named = 8;
  std::string ranks;
  for (std::size_t i = 0; i < std::min(cycle.size(), most_named); ++i) ranks += words(cycle[i], " -> ");
  ranks += words(cycle.size() > most_named ? "... -> " : "", cycle[0]);
  Finding finding{kind,
                  kind == Kind::deadlock
                      ? "deadlock: ranks wait for each other, " + ranks + "."
                      : "these calls finish only because this MPI buffers a send, or does not synchronise "
                        "in a collective. On another they deadlock, " +
                            ranks + ".",
                  {}};
  for (std::size_t i = 0; i < cycle.size(); ++i) {
    const Rank& rank = job.ranks[cycle[i]];
    const Operation& operation = awaited_by(rank);
    const std::string need = need_of(operation, cycle[(i + 1) % cycle.size()]);
    const Place* call = rank.backlog.empty() ? operation.state.place : rank.backlog.front().place;
    finding.calls.push_back(
        {cycle[i], call,
         rank.backlog.empty() ? "is among several that the rank waits for, and " + need : need});
    if (call != operation.state.place) finding.calls.push_back(operation.call("started that"));
  }
  return finding;
}

// A wrong tag or communicator leaves one.
void add_stray_message(const Job& job, const std::vector<int>& cycle, Finding& finding) {
  for (const int number : cycle) {
    if (awaited_by(job.ranks[number]).event().type != Type::receive) continue;
    for (const auto& [context, membership] : job.ranks[number].contexts) {
      const Mailbox* mailbox =
          context == nullptr ? nullptr : context->members[membership.member].mailbox.get();
      if (mailbox == nullptr || mailbox->sends.empty()) continue;
      const Operation& send = *mailbox->sends.front();
      const bool is_elsewhere = context != awaited_by(job.ranks[number]).state.context;
      return finding.calls.push_back(
          send.call(words("has sent rank ", number, " a message with tag ", send.event().tag,
                          is_elsewhere ? " on another communicator" : "", ", which nothing receives")));
    }
  }
}

// On a stricter MPI the program may have taken another way here.
bool could_differ(const Rank& rank) {
  const Operation& operation = awaited_by(rank);
  if (rank.backlog.empty() || rank.backlog.front().is_polled || operation.state.was_wildcard) return true;
  return operation.event().type == Type::send &&
         std::ranges::any_of(mailbox_of(operation).receives,
                             [&](auto& each) { return could_take(*each, operation); });
}

// Returns false if the cycle has to stay for now.
bool break_hidden_cycle(Job& job, const std::vector<int>& cycle) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(cycle, [&](int each) { return holds(job.ranks[each]); });
  };
  if (any([](const Rank& rank) { return !rank.has_passed() && !rank.is_stuck; }) || !any(may_be_let_pass))
    return false;
  // What waits for a rank that has ended is reported as never received, or never called.
  const auto has_ended = [](const Rank& rank) {
    return awaited_by(rank).state.place->function == "MPI_Finalize";
  };
  if (job.outrun_operations == 0 && !any(could_differ) && !any(has_ended)) {
    Finding finding = describe(job, cycle, Kind::hidden_deadlock);
    const auto stuck = std::ranges::find_if(cycle, [&](int each) { return !job.ranks[each].has_passed(); });
    stuck == cycle.end() ? static_cast<void>(publish(finding))
                         : static_cast<void>(job.ranks[*stuck].once_past = std::move(finding));
  }
  for (const int each : cycle) {
    if (may_be_let_pass(job.ranks[each])) let_pass(job, each);
  }
  return true;
}

// Returns whether the replay can go further.
bool resolve_deadlocks(Job& job) {
  const Waits waits(job);
  const std::vector<bool> is_deadlocked = waits.graph.deadlocked();
  auto cycles = waits.graph.cycles(is_deadlocked);
  bool has_moved = false;
  for (auto& cycle : cycles) {
    std::erase_if(cycle, [&](int node) { return node >= std::ssize(job.ranks); });
    has_moved |= break_hidden_cycle(job, cycle);
  }
  if (has_moved || cycles.empty()) return has_moved;

  std::vector<int> passed;
  for (int number = 0; number < std::ssize(job.ranks); ++number) {
    const Rank& rank = job.ranks[number];
    if (is_deadlocked[number] && rank.has_passed()) passed.push_back(number);
    if (is_deadlocked[number] && !rank.has_passed() && !rank.is_stuck) return false;
  }
  if (passed.empty()) {
    Finding finding = describe(job, cycles[0], Kind::deadlock);
    add_stray_message(job, cycles[0], finding);
    job.must_stop = publish(finding);
    return false;
  }
  const auto early = std::ranges::find_if(passed, [&](int each) { return may_be_let_pass(job.ranks[each]); });
  // Else a rank has got a message that no event tells of.
  early != passed.end() || job.has_lost_messages ? let_pass(job, early != passed.end() ? *early : passed[0])
                                                 : lose_messages(job);
  return true;
}

// A rank that is stuck cannot tell what its wildcard has taken. Any match that leads to a deadlock is a legal
// one, so this prefers a message that another receive needs.
void presume_a_match(Job& job, Mailbox& mailbox) {
  for (const Held& wildcard : mailbox.receives) {
    if (wildcard->event().peer != any_source) continue;
    const Operation* chosen = nullptr;
    for (const Held& send : mailbox.sends) {
      const auto needs_it = [&](const Held& other) {
        return !is_undecided(*other) && can_take(*other, *send);
      };
      if (can_take(*wildcard, *send) &&
          (chosen == nullptr || std::ranges::any_of(mailbox.receives, needs_it)))
        chosen = &*send;
    }
    if (chosen == nullptr) continue;
    wildcard->rival = {};
    set_source(job, *wildcard, chosen->state.member);
    wildcard->state.is_presumed = true;
    return;
  }
}

}  // namespace

void look_for_deadlocks(Job& job) {
  // A mismatch may leave the MPI hanging in calls that the replay has long completed.
  constexpr int ticks_until_given_up = 60;
  int least_ticks_stuck = ticks_until_given_up;
  for (Rank& rank : job.ranks)
    least_ticks_stuck = std::min(least_ticks_stuck, rank.is_stuck ? ++rank.ticks_stuck : 0);
  if (least_ticks_stuck == ticks_until_given_up && (job.has_mismatch || job.has_lost_messages) &&
      has_published_error())
    job.must_stop = true;
  if (least_ticks_stuck > 0) {
    for (auto& [identity, context] : job.contexts) {
      for (Member& member : context.members) {
        if (member.mailbox && member.mailbox->undecided > 0) presume_a_match(job, *member.mailbox);
      }
    }
  }
  do {
    advance(job);
  } while (!job.must_stop && resolve_deadlocks(job));
}

void shorten_backlog(Job& job, int number, std::size_t longest) {
  const Rank& rank = job.ranks[number];
  if (rank.backlog.size() <= longest) return;
  judge_contests(job, true);
  while (!job.must_stop && resolve_deadlocks(job)) advance(job);
  while (!job.must_stop && rank.backlog.size() > longest / 2 && rank.has_passed()) {
    let_pass(job, number);
    advance(job);
  }
}

}  // namespace mpimux::check::analysis
