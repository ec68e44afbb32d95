// The parts of the analysis, by file.
#pragma once

#include "wrappers/check/analysis/job.hpp"

namespace mpimux::check::analysis {

// replay.cpp
void take_event(Job& job, int rank, const Event& event);
// Replays as far as the events allow.
void advance(Job& job);
// Takes a rank past the wait at its front, whose operation stays posted.
void let_pass(Job& job, int rank);

// messages.cpp
Mailbox& mailbox_of(const Operation& message);
bool tags_match(int wanted, int tag);
bool can_take(const Operation& receive, const Operation& send);
// In another run, where a wildcard is not bound to the source that it had in this one.
bool could_take(const Operation& receive, const Operation& send);
bool is_undecided(const Operation& receive);
void post_message(Job& job, const Held& message);
void match_all(Job& job, Mailbox& mailbox);
void set_source(Job& job, Operation& receive, int member);
void end_contest(Job& job, Operation& receive);
void withdraw(Job& job, Operation& message);
void compare_types(Job& job, const Operation& send, const Operation& receive);
void lose_messages(Job& job);
void report_unreceived(const Context& context);
// "rank 3", for a member
std::string name_of_peer(const Operation& message);

// races.cpp
void note_receive(Job& job, const Held& receive);
void note_send(Mailbox& mailbox, const Operation& send);
void judge_contests(Job& job, bool ends_all);
void report_races(const Context& context);

// collectives.cpp
void post_collective(Job& job, const Held& collective);
void report_unjoined(const Context& context);

// deadlocks.cpp
void look_for_deadlocks(Job& job);
// Keeps memory flat while the replay lags far behind some rank.
void shorten_backlog(Job& job, int rank, std::size_t longest);

// conflicts.cpp
void note_access(Member& target, const RecentAccess& access);

}  // namespace mpimux::check::analysis
