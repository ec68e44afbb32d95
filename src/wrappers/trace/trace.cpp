// The built-in wrapper `trace`. It only writes down what it sees; `mpimux report` joins requests to their
// completions and ranks to each other.
#include <unistd.h>

#include <cstring>

#include "wrappers/sites.hpp"
#include "wrappers/threads.hpp"
#include "wrappers/trace/allowance.hpp"
#include "wrappers/trace/stream.hpp"
#include "wrappers/transfers.hpp"

namespace mpimux::record {

const char* const Run::kind = "trace";

struct Records {
  explicit Records(int thread) : stream(thread) {}
  Stream stream;
  Groups groups;
  Sites sites;
};

Stream& Stream::mine() { return Threads<Records>::mine_again().stream; }

static void save_streams() {
  Threads<Records>::for_each([](Records& records) { records.stream.save(); });
}

// For a file system without shared mappings.
void keep_saving_streams() {
  static std::atomic<bool> is_started = false;
  if (is_started.exchange(true)) return;
  thread_without_signals([] {
    for (;; sleep(1)) save_streams();
  }).detach();
}

[[gnu::constructor]] static void start_clock() {
  run();
  read_trace_limit();
  pthread_atfork(nullptr, nullptr, [] {
    Threads<Records>::unlock_after_fork();
    Threads<Records>::for_each([](Records& records) { records.stream.detach(); });
  });
}

[[gnu::destructor]] static void save_at_exit() { save_streams(); }

// During a pause, records go to a window that nobody reads.
class Call {
 public:
  static constexpr bool follows_requests = true;

  Call(Function function, void* return_address, void* stack) {
    Records& records = Threads<Records>::mine();
    const std::uint64_t entry = records.sites.find(function, return_address, stack).entry_head;
    site_ = static_cast<int>(entry >> 32);
    window_ = &records.stream.window(paused.load(std::memory_order_relaxed));
    window_->reserve_call();
    entry_ = window_->next();
    window_->put(entry, ticks());
  }

  // For a call that may find nothing, which it says by leaving 0 in `found`.
  template <class Watcher, class Forward>
  int poll(const int* found, Watcher watcher, Forward forward) {
    const format::Record* const described = window_->next();
    const int code = attempt(forward);
    if (code != MPI_SUCCESS || *found != 0 || window_->next() != described) return leave(watcher, code);
    Stream& stream = Stream::mine();
    if (entry_ == stream.after_tallies && add_to_tally(stream)) return code;
    window_->put(format::head(Type::leave, MPI_SUCCESS), ticks());
    stream.first_tally = stream.after_tallies = window_->next();
    return code;
  }

  template <class Watcher, class Forward>
  auto run(Watcher watcher, Forward forward) {
    return leave(watcher, attempt(forward));
  }

  static Groups& groups() { return Threads<Records>::mine_again().groups; }

  template <Type type, class Handle>
  void announce(const Transfer<type, Handle>& transfer) {
    describe(*window_, transfer);
  }
  static void moved(const auto& /*transfer*/) {}
  void received(const MPI_Status& status) {
    add_completion(nullptr, status, read_hidden(status_layout, status));
  }
  void posted(MPI_Request request, const auto&... /*transfers*/) {
    add_request(*window_, Type::request, request);
  }

  // A persistent request outlives a pause, so its making and its end are always written.
  void prepared(MPI_Request request, const auto& transfer) {
    Window& window = kept_window();
    const format::Record* const description = window.next();
    describe(window, transfer);
    Dropped::note_persistent(word(request), site_, *description);
    add_request(window, Type::persistent_request, request);
  }
  static void freeing(MPI_Request request) { add_request(kept_window(), Type::freed, request); }

  void started(MPI_Request before, MPI_Request after) {
    if (before != after) [[unlikely]]
      kept_window().put(format::head(Type::replaced, 0), std::uint64_t{0}, word(after), word(before));
    add_request(*window_, Type::started, after);
    window_->reserve();
  }

  void completed(MPI_Request request, const MPI_Status& status, abi::Hidden hidden) {
    add_completion(request, status, hidden);
    window_->reserve();
  }

  static void begin() {
    Threads<Records>::for_each([](Records& records) { records.stream.attach(); });
  }
  static void end() { save_streams(); }
  static void save() { save_streams(); }

 private:
  static std::uint64_t word(MPI_Request request) { return reinterpret_cast<std::uintptr_t>(request); }

  template <class Watcher, class Returned>
  Returned leave(Watcher& watcher, Returned returned) {
    window_->reserve();
    watcher.done(*this, code_of(returned));
    window_->put(static_cast<int>(Type::leave), code_of(returned), ticks());
    return returned;
  }

  // Takes the place of this call's records. A loop may poll from a few sites in turn.
  bool add_to_tally(Stream& stream) {
    constexpr int most_tallies = 16;
    const int site = entry_->value;
    const std::uint64_t now = ticks();
    const std::uint64_t taken = now - entry_->second;
    format::Record* tally = stream.first_tally;
    while (tally != entry_ && tally->value != site) ++tally;
    if (tally == stream.first_tally + most_tallies) return false;
    window_->rewind(entry_);
    if (tally == entry_) {
      window_->put(format::head(Type::tally, site), now, taken, std::uint64_t{1});
      stream.after_tallies = window_->next();
    } else {
      tally->second = now;
      tally->bytes += taken;
      ++tally->request;
    }
    return true;
  }

  static Window& kept_window() {
    Window& window = Threads<Records>::mine_again().stream.window(false);
    window.reserve();
    return window;
  }

  // A callback may throw.
  template <class Forward>
  auto attempt(Forward forward) {
    try {
      return forward();
    } catch (...) {
      window_->reserve();
      window_->put(format::head(Type::leave, MPI_ERR_UNKNOWN), ticks());
      throw;
    }
  }

  template <Type type, class Handle>
  static void describe(Window& window, const Transfer<type, Handle>& transfer) {
    const int comm = group_of(groups(), transfer.handle).number;
    window.put(static_cast<int>(type), comm, transfer.peer, transfer.tag, transfer.bytes, std::uint64_t{0});
  }

  static void add_request(Window& window, Type type, MPI_Request request) {
    window.put(format::head(type, 0), word(request));
  }

  void add_completion(MPI_Request request, const MPI_Status& status, abi::Hidden hidden) {
    std::uint64_t source_and_tag = 0;
    std::memcpy(&source_and_tag, &status, sizeof source_and_tag);
    window_->put(format::head(Type::completed, 0) + (hidden.cancelled ? 1 : 0), source_and_tag, hidden.bytes,
                 word(request));
  }

  Window* window_;
  format::Record* entry_;
  int site_;
};

}  // namespace mpimux::record

#include "wrappers/watchers.hpp"
