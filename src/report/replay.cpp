// Replays a rank's events.
#include "report/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <list>
#include <queue>

#include "report/numbering.hpp"

namespace mpimux::report {
namespace {

using format::Record;
using format::Type;
using Stage = Transfer::Stage;

using format::is_description;

constexpr int error_in_status = 19;

// They have no traffic of their own in a trace, but every rank of the communicator takes part.
bool makes_communicator_or_window(const std::string& function) {
  return std::ranges::any_of(std::array{"MPI_Comm_dup", "MPI_Comm_split", "MPI_Cart_create", "MPI_Cart_sub",
                                        "MPI_Graph_create", "MPI_Dist_graph_create", "MPI_Win_create",
                                        "MPI_Win_allocate", "MPI_File_open"},
                             [&](const char* name) { return function.starts_with(name); }) ||
         function == "MPI_Comm_create";
}

class Requests {
 public:
  Requests(const Recording& recording, const Rank& rank) : rank_(rank), numbering_(rank.number) {
    for (const std::string& function : recording.functions)
      is_collective_.push_back(makes_communicator_or_window(function));
  }

  // Their completions may be among the missing events.
  void forget_those_under_way() {
    for (auto& [handle, entries] : by_handle_) {
      std::erase_if(entries, [](const Entry& entry) { return !entry.persistent; });
      for (Entry& entry : entries) entry.active = false;
    }
    std::erase_if(by_handle_, [](const auto& each) { return each.second.empty(); });
  }

  void resolve(const RawCall& raw, int thread, Call& call) {
    call.site = raw.site;
    call.thread = thread;
    std::tie(call.start, call.end, call.finished, call.error) =
        std::tie(raw.start, raw.end, raw.finished, raw.error);
    call.tallies = raw.tallies;
    call.busy = raw.tallies.empty() ? raw.end - raw.start : 0;
    for (const Tally& tally : raw.tallies) call.busy += tally.time;
    call.transfers.clear();
    call.abandoned.clear();
    if (raw.error == 0 || raw.error == error_in_status) {
      for (const Record& detail : raw.details) apply(detail, call);
    }
    for (Transfer& transfer : call.transfers) {
      if (transfer.stage == Stage::whole) transfer.number = number_for(transfer);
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
    // Ranks may start their persistent collectives in any order, but make them in the same.
    std::uint64_t collective = 0, starts = 0;
  };

  std::uint64_t number_for(const Transfer& transfer) {
    const bool is_local = transfer.type == Type::use &&
                          (transfer.origin == nullptr || !is_collective_[transfer.origin->function]);
    return is_local ? 0 : numbering_.next(transfer);
  }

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
    for (const Transfer& transfer : entry->transfers) {
      if (detail.type == Type::freed && entry->active && transfer.type == Type::send)
        call.abandoned.push_back(transfer.number);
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
                              detail.peer(), detail.tag(), detail.bytes, 0, call.site, call.start});
  }

  void add(const Record& detail, Call& call) {
    Entry entry{call.transfers, peers_, call.start, detail.type == Type::persistent_request, false};
    call.transfers.clear();
    if (!entry.persistent) post(entry, call);
    if (entry.persistent && !entry.transfers.empty() && entry.transfers[0].type == Type::collective)
      entry.collective = numbering_.next(entry.transfers[0]);
    by_handle_[detail.second].push_back(std::move(entry));
  }

  void post(Entry& entry, Call& call) {
    entry.active = true;
    for (Transfer& transfer : entry.transfers) {
      transfer.stage = Stage::posted;
      transfer.request = ++serial_;
      if (transfer.origin == nullptr) transfer.origin = call.site;
      transfer.posted = call.start;
      // Receives match in the order of posting, not of completion.
      transfer.number =
          entry.collective != 0 ? Numbering::nth_of(entry.collective, ++entry.starts) : number_for(transfer);
      call.transfers.push_back(transfer);
    }
  }

  void complete(Entry& entry, const Record& status, Call& call) {
    entry.active = false;
    for (Transfer transfer : entry.transfers) {
      // MPIs leave most of a send's status unset, the flag for cancellation included.
      const bool cancelled = status.type == Type::cancelled && transfer.type == Type::receive;
      transfer.stage = cancelled ? Stage::cancelled : Stage::completed;
      if (!cancelled) fill_in(transfer, entry.peers, status);
      if (cancelled && transfer.number != 0) numbering_.take_back(transfer);
      if (!cancelled && transfer.number == 0) transfer.number = number_for(transfer);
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
  Numbering numbering_;
  std::vector<bool> is_collective_;  // by function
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

struct Replay::State {
  struct Later {
    bool operator()(const ThreadCalls* a, const ThreadCalls* b) const { return ends_later(a->raw, b->raw); }
  };

  Requests requests;
  std::list<ThreadCalls> threads{};
  std::priority_queue<ThreadCalls*, std::vector<ThreadCalls*>, Later> waiting{};
  Call call{};
};

Replay::Replay(Recording& recording, const Rank& rank) : state_(new State{{recording, rank}}) {
  for (std::size_t number = 0; number < rank.event_files.size(); ++number) {
    ThreadCalls& thread = state_->threads.emplace_back(recording, rank, static_cast<int>(number));
    if (thread.advance()) state_->waiting.push(&thread);
  }
}

Replay::~Replay() = default;

const Call* Replay::next() {
  auto& [requests, threads, waiting, call] = *state_;
  while (!waiting.empty()) {
    ThreadCalls& thread = *waiting.top();
    waiting.pop();
    if (thread.raw.follows_gap) requests.forget_those_under_way();
    requests.resolve(thread.raw, thread.number, call);
    call.is_beside_gap = thread.raw.follows_gap;
    if (thread.advance()) waiting.push(&thread);
    call.is_beside_gap |= thread.raw.follows_gap;
    if (call.site != nullptr) return &call;
  }
  return nullptr;
}

std::vector<Transfer> Replay::under_way() const { return state_->requests.under_way(); }

}  // namespace mpimux::report
