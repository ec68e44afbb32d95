// The built-in wrapper `profile`.
//
// It does not follow requests to their completion, which would double its cost. So a nonblocking
// receive counts the size of its buffer; the trace has what arrived.
#include <utility>

#include "wrappers/profile/persistent.hpp"
#include "wrappers/profile/totals.hpp"
#include "wrappers/threads.hpp"
#include "wrappers/transfers.hpp"

namespace mpimux::record {

const char* const Run::kind = "profile";

void settle(Persistent& entry) {
  const std::uint64_t starts = std::exchange(entry.starts, 0);
  if (starts == 0) return;
  entry.site->later_bytes += starts * entry.bytes;
  if (entry.sends) Threads<Totals>::mine().count_messages(entry.destination, entry.bytes, starts);
}

namespace {

PersistentRequests& persistent = *new PersistentRequests;

void save_profile() {
  persistent.for_each(settle);
  write_totals();
}

[[gnu::constructor]] void start_clock() { run(); }

// So that a program that never calls MPI_Finalize still leaves a profile, and one that does has its time.
[[gnu::destructor]] void save_at_exit() {
  if (!run().is_forked()) save_profile();
}

}  // namespace

class Call {
 public:
  static constexpr bool follows_requests = false;

  // Its clock stands still during other calls. So those that a callback makes do not count twice.
  Call(Function function, void* return_address, void* stack)
      : site_(Threads<Totals>::mine().sites.find(function, return_address, stack)),
        start_(ticks() - Threads<Totals>::mine_again().ticks_in_calls) {
    // Left alone, the compiler subtracts after the call, and keeps two registers for it.
    asm volatile("" : "+r"(start_));
  }

  template <class Watcher, class Forward>
  int poll(const int* /*found*/, Watcher watcher, Forward forward) {
    return run(watcher, forward);
  }

  template <class Watcher, class Forward>
  auto run(Watcher watcher, Forward forward) {
    const auto returned = forward();
    if (is_counting()) [[likely]] {
      const std::uint64_t all = ticks() - start_;
      site_.ticks += all - std::exchange(Threads<Totals>::mine_again().ticks_in_calls, all);
      ++site_.calls;
    }
    watcher.done(*this, code_of(returned));
    return returned;
  }

  static Groups& groups() { return Threads<Totals>::mine_again().groups; }
  static void announce(const auto& /*transfer*/) {}

  template <Type type, class Handle>
  void moved(const Transfer<type, Handle>& transfer) {
    if (!is_counting()) [[unlikely]]
      return;
    site_.bytes += transfer.bytes;
    if constexpr (type == Type::send || type == Type::put) {
      if (transfer.peer >= 0)
        Threads<Totals>::mine_again().count_messages(destination_of(transfer), transfer.bytes, 1);
    }
  }

  void received(const MPI_Status& status) {
    if (is_counting()) [[likely]]
      site_.bytes += read_hidden(status_layout, status).bytes;
  }

  void posted(MPI_Request /*request*/, const auto&... transfers) { (moved(transfers), ...); }

  template <Type type, class Handle>
  void prepared(MPI_Request request, const Transfer<type, Handle>& transfer) {
    const bool sends = type == Type::send && transfer.peer >= 0;
    persistent.add(request, {&site_, transfer.bytes, sends, sends ? destination_of(transfer) : -1});
  }

  static void started(MPI_Request before, MPI_Request after) {
    persistent.count_start(before, after, is_counting() ? 1 : 0);
  }

  static void freeing(MPI_Request /*request*/) {}

  static void begin() { mark_start(); }
  static void end() {
    mark_end();
    save_profile();
    print_summary();
  }
  static void save() { save_profile(); }

 private:
  static int destination_of(const auto& transfer) {
    return group_of(groups(), transfer.handle).world_rank(transfer.peer);
  }

  static bool is_counting() { return !paused.load(std::memory_order_relaxed); }

  Site& site_;
  std::uint64_t start_;
};

}  // namespace mpimux::record

#include "wrappers/watchers.hpp"
