// The job as the analysis replays it: on an MPI that buffers no send, and synchronises in every collective.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "wrappers/check/events.hpp"
#include "wrappers/check/findings.hpp"

namespace mpimux::check::analysis {

inline constexpr int any_source = -1, any_tag = -2;  // as in the standard ABI

struct Context;
struct Operation;

// Counts its holders without atomics, and keeps operations for reuse.
class Held {
 public:
  Held() = default;
  Held(const Held& other);
  Held(Held&& other) noexcept : operation_(std::exchange(other.operation_, nullptr)) {}
  Held& operator=(Held other) noexcept {
    std::swap(operation_, other.operation_);
    return *this;
  }
  ~Held();

  static Held make();
  Operation* operator->() const { return operation_; }
  Operation& operator*() const { return *operation_; }
  explicit operator bool() const { return operation_ != nullptr; }

 private:
  static inline std::vector<Operation*>& spare = *new std::vector<Operation*>;
  Operation* operation_ = nullptr;
};

struct Operation {
  struct State {
    Event event{};  // a message's peer is a member of the context
    const Place* place = nullptr;
    Context* context = nullptr;
    int rank = 0, member = 0, first_peer = 0;
    bool is_posted = false, is_done = false;
    bool is_outrun = false;  // its rank was let past it, though it cannot finish early
    bool was_wildcard = false, is_presumed = false;
    int contested_ticks = 0;     // see races.cpp
    std::uint64_t sequence = 0;  // of a collective in its context
  } state;
  Held rival;    // of a wildcard receive: a later one from a certain source
  Held message;  // of a matched probe
  std::vector<Event> shares;
  int holders = 0;

  [[nodiscard]] const Event& event() const { return state.event; }
  [[nodiscard]] Finding::Call call(std::string remark = {}) const {
    return {state.rank, state.place, std::move(remark)};
  }
};

inline Held::Held(const Held& other) : operation_(other.operation_) {
  if (operation_ != nullptr) ++operation_->holders;
}

inline Held::~Held() {
  if (operation_ == nullptr || --operation_->holders > 0) return;
  if (operation_->rival) operation_->rival = {};
  if (operation_->message) operation_->message = {};
  spare.push_back(operation_);
}

inline Held Held::make() {
  if (spare.empty()) spare.push_back(new Operation);
  Held held;
  held.operation_ = spare.back();
  spare.pop_back();
  held->holders = 1;
  return held;
}

struct Race {
  int sender, tag;
  Finding finding;
};

// What has been posted for one receiver, and has found no match.
struct Mailbox {
  std::deque<Held> sends, receives;
  int undecided = 0;  // receives of which it is not known yet what they take
  bool needs_matching = false;
  std::vector<Race> races;
};

struct RecentAccess {
  Event event;
  int rank;
  const Place* place;
};

struct Member {
  int rank = -1;  // in the world; not known until it has spoken of the context
  std::uint64_t collectives = 0;
  std::unique_ptr<Mailbox> mailbox;
  std::vector<RecentAccess> accesses;
  std::uint64_t accesses_so_far = 0;
};

struct Context {
  std::uint64_t identity = 0;
  bool is_inter = false;
  std::vector<Member> members;
  int members_gone = 0;
  // Those that some members have entered, with their operations.
  std::deque<std::vector<Held>> collectives;
  std::uint64_t collectives_done = 0;
};

struct Step {
  enum class Action : std::uint8_t { post, wait, leave_context, lose_track };

  Held operation;
  const Place* place;
  std::uint32_t call;  // the rank's count of calls
  Action action;
  bool is_polled;
};

struct Rank {
  struct View {
    Context* context = nullptr;
    Membership membership{};
  };

  std::deque<Step> backlog;  // a wait stays at the front until it is over
  std::uint32_t calls = 0;
  bool is_ready = false, is_stuck = false;
  int ticks_stuck = 0;
  bool may_have_threads = false, has_threads = false;
  std::vector<Held> slots, alternatives, open_wildcards;
  std::vector<Event> shares;
  std::vector<View> contexts;
  std::vector<const Place*> sites;
  // A hidden deadlock, unless the wait at the front turns out to be part of a real one.
  std::optional<Finding> once_past;

  // Whether the real rank has returned from the wait at the front.
  [[nodiscard]] bool has_passed() const { return !backlog.empty() && backlog.front().call != calls; }
};

struct Job {
  explicit Job(int size) : ranks(size) {}

  // Lets ranks go on from a wait for it.
  void complete(Operation& operation) {
    operation.state.is_done = true;
    if (operation.state.is_outrun) --outrun_operations;
    wake(operation.state.rank);
  }
  void wake(int rank) {
    if (!std::exchange(ranks[rank].is_ready, true)) ready.push_back(rank);
  }

  std::vector<Rank> ranks;
  std::unordered_map<std::uint64_t, Context> contexts;
  Signatures signatures;
  std::vector<int> ready;
  std::vector<Mailbox*> to_match;
  std::vector<Held> contested;
  // While there are any, the replay may be in a state that no run could reach.
  int outrun_operations = 0;
  bool has_lost_messages = false;  // and ignores them
  bool has_mismatch = false;
  bool must_stop = false;
};

}  // namespace mpimux::check::analysis
