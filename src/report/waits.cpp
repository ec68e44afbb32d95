// Matches the calls of different ranks, and keeps only what is under way.
#include "report/waits.hpp"

#include <algorithm>
#include <array>

namespace mpimux::report {
namespace {

using format::Type;
using Stage = Transfer::Stage;
using Waits = std::map<std::pair<WaitKind, int>, Wait>;

// Probes and fruitless tests just before a call wait for the same thing, but the rank may compute between
// them.
struct Prelude {
  const Site* site = nullptr;
  Nanoseconds start = 0, end = 0, busy = 0;
};

// A rank's latest calls that communicate.
class History {
 public:
  void add(const Call& call) { calls_[count_++ % calls_.size()] = {call.site, call.start, call.end}; }

  [[nodiscard]] Activity main_activity(Nanoseconds from, Nanoseconds to) const {
    Activity main;
    Nanoseconds longest = 0;
    const auto consider = [&](Activity activity, Nanoseconds start, Nanoseconds end) {
      if (const Nanoseconds overlap = std::min(end, to) - std::max(start, from); overlap > longest)
        std::tie(main, longest) = std::pair(activity, overlap);
    };
    const Entry* later = nullptr;
    for (std::size_t back = 1; back <= std::min(count_, calls_.size()); ++back) {
      const Entry& call = calls_[(count_ - back) % calls_.size()];
      if (later != nullptr) consider({call.site, later->site}, call.end, later->start);
      consider({call.site, nullptr}, call.start, call.end);
      if (call.start <= from) break;
      later = &call;
    }
    return main;
  }

 private:
  struct Entry {
    const Site* site;
    Nanoseconds start, end;
  };
  std::array<Entry, 64> calls_{};
  std::size_t count_ = 0;
};

// A call that completes transfers. It has waited once, for the latest of them, which is known when all have
// let go of it.
class Waiter {
 public:
  Waiter(Waits& waits, int rank, const Call& call, const Prelude& prelude)
      : waits_(waits), rank_(rank), site_(call.site), start_(call.start), end_(call.end), prelude_(prelude) {}
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

  ~Waiter() {
    if (time_ == 0) return;
    const Site* site = time_in_prelude(until_) > time_ / 2 ? prelude_.site : site_;
    Wait& wait = waits_[{kind_, site->index}];
    wait.kind = kind_;
    wait.site = site;
    wait.time += time_;
    ++wait.count;
    wait.by_waiting_rank[rank_] += time_;
    wait.by_late_rank[late_rank_] += time_;
    wait.by_activity[activity_] += time_;
    if (time_ > wait.longest.time) wait.longest = {rank_, beginning(), end_, time_};
  }

  [[nodiscard]] Nanoseconds end() const { return end_; }

  // A call that ended before the other rank came cannot have waited for it.
  void blame(WaitKind kind, int late_rank, Nanoseconds arrival, const History& its_calls) {
    const Nanoseconds time = time_in_prelude(arrival) + std::max<Nanoseconds>(arrival - start_, 0);
    if (late_rank == rank_ || arrival > end_ || time <= time_) return;
    std::tie(kind_, late_rank_, until_, time_) = std::tuple(kind, late_rank, arrival, time);
    activity_ = its_calls.main_activity(beginning(), arrival);
  }

 private:
  [[nodiscard]] Nanoseconds beginning() const { return prelude_.site != nullptr ? prelude_.start : start_; }

  [[nodiscard]] Nanoseconds time_in_prelude(Nanoseconds until) const {
    if (prelude_.site == nullptr || until <= prelude_.start) return 0;
    if (until >= prelude_.end) return prelude_.busy;
    return static_cast<Nanoseconds>(static_cast<double>(prelude_.busy) *
                                    static_cast<double>(until - prelude_.start) /
                                    static_cast<double>(prelude_.end - prelude_.start));
  }

  Waits& waits_;
  int rank_;
  const Site* site_;
  Nanoseconds start_, end_;
  Prelude prelude_;
  WaitKind kind_{};
  int late_rank_ = 0;
  Nanoseconds until_ = 0, time_ = 0;
  Activity activity_;
};

struct Arrival {
  Nanoseconds time = -1;
  int rank = 0;
  bool operator<(const Arrival& other) const {
    return std::tie(time, rank) < std::tie(other.time, other.rank);
  }
};

struct Message {
  struct End {
    Arrival posted;
    std::shared_ptr<Waiter> waiter;
    bool is_over = false;
  } sender, receiver;
};

struct Collective {
  std::vector<Arrival> arrivals;
  std::vector<std::shared_ptr<Waiter>> waiters;
};

bool is_looking(const std::string& function) {
  return function.ends_with("robe") || function.starts_with("MPI_Request_get_status") ||
         (function.starts_with("MPI_Test") && function != "MPI_Test_cancelled");
}

}  // namespace

class WaitFinder::State {
 public:
  explicit State(const Recording& recording) : members_(recording.comms.size()) {
    for (const std::string& function : recording.functions) {
      is_looking_.push_back(is_looking(function));
      is_boundary_.push_back(format::outside_wall_time(function));
    }
    for (const Rank& rank : recording.ranks) {
      if (!rank.event_files.empty()) ranks_[rank.number].preludes.resize(rank.event_files.size());
    }
  }

  void add(int rank, const Call& call) {
    RankState& state = ranks_[rank];
    Prelude& prelude = state.preludes[call.thread];
    for (const std::uint64_t number : call.abandoned) give_up_on(number);
    const bool is_involved =
        std::ranges::any_of(call.transfers, [](const Transfer& each) { return each.number != 0; });
    if (is_involved || is_boundary_[call.site->function]) state.history.add(call);
    if (!is_involved && is_looking_[call.site->function]) {
      if (prelude.site == nullptr) prelude = {call.site, call.start, call.end, 0};
      prelude.end = call.end;
      prelude.busy += call.busy;
    }
    for (const Call& inner : call.nested) take_part(rank, inner, {});
    if (is_involved) take_part(rank, call, std::exchange(prelude, {}));
  }

  std::vector<Wait> finish() {
    for (auto& [number, collective] : collectives_) settle(collective);
    collectives_.clear();
    messages_.clear();
    std::vector<Wait> found;
    for (auto& [key, wait] : waits_) found.push_back(std::move(wait));
    std::stable_sort(found.begin(), found.end(),
                     [](const Wait& a, const Wait& b) { return a.time > b.time; });
    return found;
  }

 private:
  struct RankState {
    History history;
    std::vector<Prelude> preludes;  // by thread
  };

  void take_part(int rank, const Call& call, const Prelude& prelude) {
    std::shared_ptr<Waiter> waiter;
    for (const Transfer& transfer : call.transfers) {
      if (transfer.number == 0) continue;
      const bool ends =
          call.finished && (transfer.stage == Stage::whole || transfer.stage == Stage::completed);
      if (ends && waiter == nullptr) waiter = std::make_shared<Waiter>(waits_, rank, call, prelude);
      if (transfer.type == Type::send || transfer.type == Type::receive) {
        add_to_message(rank, transfer, ends ? waiter : nullptr);
      } else {
        add_to_collective(rank, transfer, ends ? waiter : nullptr);
      }
    }
  }

  void add_to_message(int rank, const Transfer& transfer, const std::shared_ptr<Waiter>& waiter) {
    if (!ranks_.contains(transfer.peer)) return;
    const auto entry = messages_.try_emplace(transfer.number).first;
    auto& [sender, receiver] = entry->second;
    Message::End& own = transfer.type == Type::send ? sender : receiver;
    own = transfer.stage == Stage::cancelled
              ? Message::End{}
              : Message::End{{transfer.posted, rank}, waiter, waiter != nullptr};
    if (sender.posted.time >= 0 && receiver.posted.time >= 0) {
      blame(receiver, WaitKind::late_sender, sender.posted);
      blame(sender, WaitKind::late_receiver, receiver.posted);
    }
    if ((sender.is_over && receiver.is_over) || std::max(sender.posted.time, receiver.posted.time) < 0)
      messages_.erase(entry);
  }

  void blame(Message::End& end, WaitKind kind, Arrival other) {
    if (const auto waiter = std::move(end.waiter))
      waiter->blame(kind, other.rank, other.time, ranks_[other.rank].history);
  }

  // For a send whose request was freed.
  void give_up_on(std::uint64_t number) {
    const auto entry = messages_.find(number);
    if (entry == messages_.end()) return;
    entry->second.sender.is_over = true;
    if (entry->second.receiver.is_over) messages_.erase(entry);
  }

  void add_to_collective(int rank, const Transfer& transfer, std::shared_ptr<Waiter> waiter) {
    const std::size_t members = members_of(*transfer.comm);
    if (members < 2) return;
    const auto entry = collectives_.try_emplace(transfer.number).first;
    Collective& collective = entry->second;
    if (transfer.stage != Stage::completed) collective.arrivals.push_back({transfer.posted, rank});
    if (waiter != nullptr) collective.waiters.push_back(std::move(waiter));
    if (collective.waiters.size() < members) return;
    settle(collective);
    collectives_.erase(entry);
  }

  // A rank has waited for the last one to arrive before it could leave. In a broadcast that is the root.
  void settle(Collective& collective) {
    auto& arrivals = collective.arrivals;
    std::sort(arrivals.begin(), arrivals.end());
    for (const auto& waiter : collective.waiters) {
      const auto after = std::ranges::upper_bound(arrivals, waiter->end(), {}, &Arrival::time);
      if (after != arrivals.begin())
        waiter->blame(WaitKind::collective, after[-1].rank, after[-1].time, ranks_[after[-1].rank].history);
    }
  }

  // Those that have events.
  std::size_t members_of(const Comm& comm) {
    std::size_t& count = members_[comm.index];
    const auto count_in = [&](const std::vector<int>* group) {
      return std::ranges::count_if(*group, [&](int rank) { return ranks_.contains(rank); });
    };
    if (count == 0)
      count = count_in(comm.first_group) +
              (comm.second_group == comm.first_group ? 0 : count_in(comm.second_group));
    return count;
  }

  std::vector<bool> is_looking_, is_boundary_;
  std::vector<std::size_t> members_;
  std::unordered_map<int, RankState> ranks_;
  Waits waits_;  // before those whose waiters add to it as they go
  std::unordered_map<std::uint64_t, Message> messages_;
  std::unordered_map<std::uint64_t, Collective> collectives_;
};

WaitFinder::WaitFinder(const Recording& recording) : state_(std::make_unique<State>(recording)) {}
WaitFinder::~WaitFinder() = default;

void WaitFinder::add(const Rank& rank, const Call& call) {
  if (stopped_at >= 0) return;
  state_->add(rank.number, call);
  if (call.is_beside_gap) stopped_at = call.end;
}

std::vector<Wait> WaitFinder::finish() { return state_->finish(); }

const char* name_of(WaitKind kind) {
  return kind == WaitKind::late_sender     ? "late_sender"
         : kind == WaitKind::late_receiver ? "late_receiver"
                                           : "collective";
}

Activity Wait::main_activity() const {
  return std::ranges::max_element(by_activity, {}, [](const auto& each) { return each.second; })->first;
}

std::vector<int> main_ranks(const std::map<int, Nanoseconds>& shares) {
  std::vector<std::pair<int, Nanoseconds>> sorted(shares.begin(), shares.end());
  std::stable_sort(sorted.begin(), sorted.end(), [](auto& a, auto& b) { return a.second > b.second; });
  std::vector<int> ranks;
  for (const auto& [rank, share] : sorted) {
    if (share >= sorted[0].second / 10) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace mpimux::report
