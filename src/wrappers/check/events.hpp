// What each rank tells the analysis, in the order of its calls.
#pragma once

#include <bit>
#include <chrono>
#include <cstdint>

#include "wrappers/check/signatures.hpp"

namespace mpimux::check {

// How often ranks send what they have, and the analysis looks for deadlocks.
inline constexpr std::chrono::milliseconds tick{20};

// A context is a communicator, window, file or persistent collective: a set of ranks whose messages and
// collectives meet only each other. A slot names one of a rank's operations until the next takes it.
enum class Type : std::uint8_t {
  // These start an operation in `slot`, with `context`, `peer`, `tag` and `amount`. A collective's peer is
  // its root, and its tag is its operator.
  send,
  receive,
  collective,
  wait,  // for the operation in `slot`

  // These describe the operation in `slot` further.
  share,      // before its collective: `amount` goes to, or comes from, each rank from `peer` to before `tag`
  matched,    // a receive from any source took the message of `peer`
  typed,      // a matched probe's message is received as `amount`
  withdrawn,  // it was cancelled

  access,        // to a window; see Access
  context,       // `context` has the identity whose halves are `peer` and `tag`; see Membership
  context_ends,  // for this rank
  lost,          // from here on the events do not tell all that the rank does with messages

  // Of the rank as a whole.
  alternative,  // before `stuck`: the call would return with the operation in `slot`
  stuck,        // it has been in its latest call for a while
  returned,     // from that call
  may_have_threads,
  has_threads,     // and more than one of them calls MPI
  outlives_world,  // it has a session, whose messages may come after MPI_Finalize
  settle,          // it is about to end the job, and waits for an answer
  goodbye,

  // A line of text, in pieces that fill the rest of the event.
  definition_text,
  finding_text
};

namespace flag {
inline constexpr std::uint8_t waits = 1,  // the call that starts it also waits for it
    continues_call = 2,                   // an earlier event belongs to the same call
    may_finish_early = 4,  // an MPI may complete it before the other ranks have done their part
    never_waits = 8,       // it is buffered
    is_polled = 16,        // the program found it complete, and would not have waited for it
    only_probes = 32,      // a receive that leaves its message
    lacks_amount = 64;
inline constexpr std::uint8_t is_incoming = 1;            // of a share
inline constexpr std::uint8_t writes = 1, is_atomic = 2;  // of an access
}  // namespace flag

struct Membership {
  std::int32_t member;  // the rank's place among all members, which in an intercommunicator are both groups
  std::int32_t members;
  std::int32_t first_peer;  // the place of the one that it calls rank 0
  std::int32_t is_inter;
};

struct Access {
  std::int64_t start, end;  // in bytes from the start of the target's window
};

struct Event {
  Type type;
  std::uint8_t flags = 0;
  std::uint16_t only_for_text = 0;  // padding would not be copied
  std::int32_t site = 0;
  // An access has other things in two of these. In `slot` is a number that it shares with any access of
  // another rank that surely is concurrent, or 0. In `tag` is one that it shares with those of its own rank.
  std::uint32_t slot = 0;
  std::int32_t context = 0, peer = 0, tag = 0;
  Amount amount{};  // or, with the same size, one of these two

  [[nodiscard]] Membership membership() const { return std::bit_cast<Membership>(amount); }
  [[nodiscard]] Access access() const { return std::bit_cast<Access>(amount); }
  [[nodiscard]] bool has(std::uint8_t flag) const { return (flags & flag) != 0; }

  static constexpr std::size_t text_size = 39;
  char* text() { return reinterpret_cast<char*>(this) + 1; }
  [[nodiscard]] const char* text() const { return reinterpret_cast<const char*>(this) + 1; }
};
static_assert(sizeof(Event) == 1 + Event::text_size && std::has_unique_object_representations_v<Event>);

// In place of a predefined operator.
inline constexpr int no_operator = 0, own_operator = 1;

// What the analysis tells a rank.
enum class Answer : char { noted, noted_and_has_errors, stop };

inline std::uint64_t mixed(std::uint64_t first, std::uint64_t second) {
  std::uint64_t value = (first ^ first >> 31) * 0xd6e8feb86659fd93 + second + 1;
  value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
  return value ^ value >> 29;
}

}  // namespace mpimux::check
