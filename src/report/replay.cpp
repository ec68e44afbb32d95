// Replays a rank's events.
#include "report/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <queue>

#include "report/events.hpp"

namespace mpimux::report {
namespace {

using format::Record;
using format::Type;
using Stage = Transfer::Stage;

constexpr std::size_t deepest_nesting = 64;
constexpr int error_in_status = 19;

bool is_description(Type type) { return type >= Type::send && type <= Type::use; }

// A call as its records give it. Details outside any call make one without a site.
struct Raw {
  const Site* site = nullptr;
  Nanoseconds start = 0, end = 0;
  bool finished = false;
  int error = 0;
  std::vector<Record> details;
  std::vector<Raw> nested;
};

class Thread {
 public:
  Thread(Recording& recording, const Rank& rank, int thread)
      : number(thread), rank_(rank), file_(rank.event_files[thread], recording) {
    const auto [first_ticks, first_time] = rank.clock.front();
    const auto [last_ticks, last_time] = rank.clock.back();
    first_ticks_ = first_ticks;
    first_time_ = static_cast<double>(static_cast<long double>(first_time) - recording.origin);
    rate_ = static_cast<double>((static_cast<long double>(last_time) - first_time) /
                                std::max<std::uint64_t>(last_ticks - first_ticks, 1));
  }

  // Reads the next outermost call into `raw`.
  bool advance() {
    open_.clear();
    reset(nullptr);
    while (const char* record = file_.next()) {
      if (file_.take_gap()) open_.clear(), reset(nullptr);
      const auto type = static_cast<Type>(*record);
      Record read{};
      std::memcpy(&read, record, 16);
      if (format::size_of(type) > 16) std::memcpy(&read.bytes, record + 16, 16);
      if (type == Type::enter) {
        enter(read);
      } else if (type == Type::leave) {
        if (leave(read)) return true;
      } else {
        (open_.empty() ? raw : *open_.back()).details.push_back(read);
        if (open_.empty() && !is_description(type)) return true;
      }
    }
    for (Raw* unfinished : open_) unfinished->end = now_;
    return !open_.empty();
  }

  int number;
  Raw raw;

 private:
  void reset(const Site* site) {
    raw.details.clear();
    raw.nested.clear();
    raw.site = site;
    raw.start = raw.end = now_;
    raw.finished = site == nullptr;
    raw.error = 0;
  }

  // Time never runs backwards, even where processors' counters disagree.
  Nanoseconds time_of(const Record& mark) {
    const double time =
        first_time_ + static_cast<double>(static_cast<std::int64_t>(mark.second - first_ticks_)) * rate_;
    return now_ = std::max(now_, static_cast<Nanoseconds>(std::clamp(time, 0.0, 1e16)));
  }

  void enter(const Record& mark) {
    const auto site = rank_.sites.find(mark.value);
    if (site == rank_.sites.end() || open_.size() == deepest_nesting) return file_.garbled();
    if (open_.empty()) reset(site->second);
    Raw& entered = open_.empty() ? raw : open_.back()->nested.emplace_back();
    entered.site = site->second;
    entered.start = time_of(mark);
    open_.push_back(&entered);
  }

  bool leave(const Record& mark) {
    if (open_.empty()) return false;
    Raw& left = *open_.back();
    left.end = time_of(mark);
    left.finished = true;
    left.error = mark.value;
    open_.pop_back();
    return open_.empty();
  }

  const Rank& rank_;
  EventFile file_;
  std::vector<Raw*> open_;
  std::uint64_t first_ticks_;
  double first_time_, rate_;
  Nanoseconds now_ = 0;
};

class Requests {
 public:
  explicit Requests(const Rank& rank) : rank_(rank) {}

  void resolve(const Raw& raw, int thread, Call& call) {
    call.site = raw.site;
    call.thread = thread;
    std::tie(call.start, call.end, call.finished, call.error) =
        std::tie(raw.start, raw.end, raw.finished, raw.error);
    call.transfers.clear();
    if (raw.error == 0 || raw.error == error_in_status) {
      for (const Record& detail : raw.details) apply(detail, call);
    }
    call.nested.resize(raw.nested.size());
    for (std::size_t i = 0; i < raw.nested.size(); ++i) resolve(raw.nested[i], thread, call.nested[i]);
  }

  [[nodiscard]] std::vector<Transfer> under_way() const {
    std::vector<Transfer> transfers;
    for (const auto& [handle, entries] : by_handle_) {
      for (const Entry& entry : entries) {
        if (entry.active) transfers.insert(transfers.end(), entry.transfers.begin(), entry.transfers.end());
      }
    }
    std::sort(transfers.begin(), transfers.end(), [](auto& a, auto& b) { return a.request < b.request; });
    return transfers;
  }

 private:
  struct Entry {
    std::vector<Transfer> transfers;
    const std::vector<int>* peers;
    Nanoseconds made;
    bool persistent, active;
  };

  void apply(const Record& detail, Call& call) {
    if (is_description(detail.type)) return describe(detail, call);
    if (detail.type == Type::request || detail.type == Type::persistent_request) return add(detail, call);
    const std::uint64_t handle = detail.type < Type::send ? detail.second : detail.request;
    if (handle == 0) {
      for (Transfer& transfer : call.transfers) fill_in(transfer, peers_, detail);
      return;
    }
    const auto found = by_handle_.find(handle);
    if (found == by_handle_.end()) return;
    // Handles are reused at once, so another thread's newer request may be known already.
    auto& entries = found->second;
    auto entry = entries.end() - 1;
    while (entry != entries.begin() && entry->made > call.start) --entry;
    if (detail.type == Type::started) {
      post(*entry, call);
    } else if ((detail.type == Type::completed || detail.type == Type::cancelled) && entry->active) {
      complete(*entry, detail, call);
    }
    const bool replaced = detail.type == Type::replaced;
    if (entry->persistent && detail.type != Type::freed && !replaced) return;
    Entry leaving = std::move(*entry);
    entries.erase(entry);
    if (entries.empty()) by_handle_.erase(found);
    if (replaced) by_handle_[detail.bytes].push_back(std::move(leaving));
  }

  void describe(const Record& detail, Call& call) {
    const auto found = rank_.comms.find(detail.value);
    const CommView view = found == rank_.comms.end() ? CommView{} : found->second;
    peers_ = view.peers;
    call.transfers.push_back({detail.type, Stage::whole, view.comm, view.world_rank(detail.peer()),
                              detail.peer(), detail.tag(), detail.bytes, 0, call.site});
  }

  void add(const Record& detail, Call& call) {
    Entry entry{call.transfers, peers_, call.start, detail.type == Type::persistent_request, false};
    call.transfers.clear();
    if (!entry.persistent) post(entry, call);
    by_handle_[detail.second].push_back(std::move(entry));
  }

  void post(Entry& entry, Call& call) {
    entry.active = true;
    for (Transfer& transfer : entry.transfers) {
      transfer.stage = Stage::posted;
      transfer.request = ++serial_;
      if (transfer.origin == nullptr) transfer.origin = call.site;
      call.transfers.push_back(transfer);
    }
  }

  static void complete(Entry& entry, const Record& status, Call& call) {
    entry.active = false;
    for (Transfer transfer : entry.transfers) {
      // MPIs leave most of a send's status unset, the flag for cancellation included.
      const bool cancelled = status.type == Type::cancelled && transfer.type == Type::receive;
      transfer.stage = cancelled ? Stage::cancelled : Stage::completed;
      if (!cancelled) fill_in(transfer, entry.peers, status);
      call.transfers.push_back(transfer);
    }
  }

  static void fill_in(Transfer& transfer, const std::vector<int>* peers, const Record& status) {
    if (transfer.type != Type::receive || transfer.peer == format::nobody) return;
    if (transfer.peer == format::any_source) {
      transfer.local_peer = status.peer();
      transfer.peer = CommView{nullptr, peers}.world_rank(status.peer());
    }
    if (transfer.tag == format::any_tag) transfer.tag = status.tag();
    transfer.bytes = status.bytes;
  }

  const Rank& rank_;
  std::unordered_map<std::uint64_t, std::vector<Entry>> by_handle_;
  const std::vector<int>* peers_ = nullptr;  // of the transfer last described
  std::uint64_t serial_ = 0;
};

}  // namespace

std::string Transfer::text() const {
  const std::string who = peer == format::any_source ? "any rank"
                          : peer == format::nobody   ? "MPI_PROC_NULL"
                          : peer < 0                 ? "another job"
                                                     : fmt::format("rank {}", peer);
  const std::string tagged = tag == format::any_tag ? "any tag" : fmt::format("tag {}", tag);
  const std::string where = comm == nullptr ? "" : " on " + comm->name;
  switch (type) {
    case Type::send: return fmt::format("send of {} bytes to {}, {},{}", bytes, who, tagged, where);
    case Type::receive: return fmt::format("receive from {}, {},{}", who, tagged, where);
    case Type::probe: return fmt::format("probe of {}, {},{}", who, tagged, where);
    case Type::put: return fmt::format("put of {} bytes to {}", bytes, who);
    case Type::get: return fmt::format("get of {} bytes from {}", bytes, who);
    case Type::file: return fmt::format("file access of {} bytes", bytes);
    case Type::collective: return "collective" + where + (peer >= 0 ? " with root " + who : "");
    default: return "call" + where;
  }
}

std::vector<Transfer> replay(Recording& recording, const Rank& rank,
                             const std::function<void(const Call&)>& visit) {
  const auto later = [](const Thread* a, const Thread* b) {
    return std::pair(!a->raw.finished, a->raw.end) > std::pair(!b->raw.finished, b->raw.end);
  };
  std::list<Thread> threads;
  std::priority_queue<Thread*, std::vector<Thread*>, decltype(later)> waiting;
  for (std::size_t number = 0; number < rank.event_files.size(); ++number) {
    if (Thread& thread = threads.emplace_back(recording, rank, static_cast<int>(number)); thread.advance())
      waiting.push(&thread);
  }
  Requests requests(rank);
  Call call;
  while (!waiting.empty()) {
    Thread& thread = *waiting.top();
    waiting.pop();
    requests.resolve(thread.raw, thread.number, call);
    if (call.site != nullptr) visit(call);
    if (thread.advance()) waiting.push(&thread);
  }
  return requests.under_way();
}

}  // namespace mpimux::report
