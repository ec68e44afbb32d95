// The job as the analysis replays it: on an MPI that buffers no send, and synchronises in every collective.
#pragma once

#include <algorithm>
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
  // For a new operation, which may take the place of the old one if nothing else holds that.
  void renew();
  Operation* operator->() const { return operation_; }
  Operation& operator*() const { return *operation_; }
  explicit operator bool() const { return operation_ != nullptr; }

 private:
  static void give_back(Operation& operation);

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
  if (operation_ != nullptr && --operation_->holders == 0) give_back(*operation_);
}

[[gnu::noinline]] inline void Held::give_back(Operation& operation) {
  if (operation.rival || operation.message) [[unlikely]]
    operation.rival = operation.message = {};
  spare.push_back(&operation);
}

inline void Held::renew() {
  if (operation_ == nullptr || operation_->holders > 1 || operation_->rival || operation_->message)
    *this = make();
}

inline Held Held::make() {
  if (spare.empty()) spare.push_back(new Operation);
  Held held;
  held.operation_ = spare.back();
  spare.pop_back();
  held->holders = 1;
  return held;
}

// A queue that reuses its memory, where std::deque would allocate every few elements.
template <class Element>
class Queue {
 public:
  [[nodiscard]] auto begin() const { return elements_.begin() + first_; }
  [[nodiscard]] auto end() const { return elements_.end(); }
  [[nodiscard]] bool empty() const { return begin() == end(); }
  [[nodiscard]] std::size_t size() const { return end() - begin(); }
  [[nodiscard]] const Element& front() const { return *begin(); }

  template <class... Fields>
  void push(Fields&&... fields) {
    elements_.emplace_back(std::forward<Fields>(fields)...);
  }

  void pop() {
    constexpr std::ptrdiff_t least_to_move = 4096;
    elements_[first_++] = {};
    if (!empty() && (first_ < least_to_move || first_ < std::ssize(*this))) return;
    elements_.erase(elements_.begin(), begin());
    first_ = 0;
  }
  void erase(typename std::vector<Element>::const_iterator place) {
    place == begin() ? pop() : static_cast<void>(elements_.erase(place));
  }
  void erase_if(auto is_gone) {
    elements_.erase(std::remove_if(elements_.begin() + first_, elements_.end(), is_gone), end());
  }

 private:
  std::vector<Element> elements_;
  std::ptrdiff_t first_ = 0;
};

struct Race {
  int sender, tag;
  Finding finding;
};

// What has been posted for one receiver, and has found no match.
struct Mailbox {
  Queue<Held> sends, receives;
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

  Step() = default;
  Step(Action what, Held its_operation, std::uint32_t its_call, const Place* its_place = nullptr,
       bool polled = false)
      : operation(std::move(its_operation)),
        place(its_place),
        call(its_call),
        action(what),
        is_polled(polled) {}

  Held operation;
  const Place* place = nullptr;
  std::uint32_t call = 0;  // the rank's count of calls
  Action action = Action::post;
  bool is_polled = false;
};

struct Rank {
  struct View {
    Context* context = nullptr;
    Membership membership{};
  };

  Queue<Step> backlog;  // a wait stays at the front until it is over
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
  bool outlives_world = false;
  bool must_stop = false;
};

}  // namespace mpimux::check::analysis
