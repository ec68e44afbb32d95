// A session may begin before MPI_Init or after MPI_Finalize, and the back end can start only once.
#include "emulate/lifetime.hpp"

#include <unistd.h>

#include <algorithm>

namespace mpimux::emulate {
namespace {

std::recursive_mutex mutex;
decltype(Table::Init_thread) start_back_end = nullptr;
decltype(Table::Finalize) end_back_end = nullptr;
bool has_had_session = false;
std::atomic<bool> started_by_session = false, world_begun = false, world_ended = false;
int open_sessions = 0;
pid_t starter = 0;

// In the order of their setting. MPI_Finalize has to delete them even if the back end goes on.
struct SelfAttributes : std::vector<int> {};

// A process that leaves in the middle of its work must not wait for the others.
void end_at_exit() {
  if (getpid() == starter && open_sessions == 0 && world_begun == world_ended) end_back_end();
}

void put_off_end() {
  if (std::exchange(starter, getpid()) == 0) std::atexit(end_at_exit);
}

template <class Start>
void begin_world(int* provided, Start start) {
  const std::lock_guard lock(mutex);
  if (!started_by_session || world_begun) {
    check(start());
  } else if (provided != nullptr) {
    check(own.Query_thread(provided));
  }
  world_begun = true;
}

int end_world() {
  std::unique_lock lock(mutex);
  if (!has_had_session && !surroundings().imports(Function::Session_init))
    return lock.unlock(), end_back_end();
  require(world_begun && !world_ended, MPI_ERR_OTHER);
  for (auto& keyvals = the<SelfAttributes>(); !keyvals.empty();)
    check(self.Comm_delete_attr(MPI_COMM_SELF, keyvals.back()));
  check(own.Barrier(MPI_COMM_WORLD));
  world_ended = true;
  put_off_end();
  return MPI_SUCCESS;
}

template <auto entry, bool sets>
void watch_attributes() {
  wrap(self.*entry, [](auto next, MPI_Comm comm, int keyval, auto... value) {
    if (comm != MPI_COMM_SELF) return next(comm, keyval, value...);
    const int code = next(comm, keyval, value...);
    const std::lock_guard lock(mutex);
    std::erase(the<SelfAttributes>(), keyval);
    if (sets && code == MPI_SUCCESS) the<SelfAttributes>().push_back(keyval);
    return code;
  });
}

}  // namespace

void ensure_started(int thread_level) {
  const std::lock_guard lock(mutex);
  has_had_session = true;
  require(result_of<int>(native.Finalized) == 0, MPI_ERR_SESSION);
  if (result_of<int>(native.Initialized) != 0) return;
  result_of<int>(start_back_end, nullptr, nullptr, thread_level);
  started_by_session = true;
  put_off_end();
}

void count_sessions(int change) {
  const std::lock_guard lock(mutex);
  open_sessions += change;
}

void share_lifetime() {
  start_back_end = self.Init_thread;
  end_back_end = std::exchange(self.Finalize, [] { return guarded(end_world); });
  wrap(self.Init,
       [](auto next, int* argc, char*** argv) { begin_world(nullptr, [&] { return next(argc, argv); }); });
  wrap(self.Init_thread, [](auto next, int* argc, char*** argv, int required, int* provided) {
    begin_world(provided, [&] { return next(argc, argv, required, provided); });
  });
  wrap(self.Initialized, [](auto next, int* flag) {
    check(next(flag));
    if (started_by_session) *flag = world_begun ? 1 : 0;
  });
  wrap(self.Finalized, [](auto next, int* flag) {
    check(next(flag));
    if (world_ended) *flag = 1;
  });
  watch_attributes<&Table::Comm_set_attr, true>();
  watch_attributes<&Table::Attr_put, true>();
  watch_attributes<&Table::Comm_delete_attr, false>();
  watch_attributes<&Table::Attr_delete, false>();
}

}  // namespace mpimux::emulate
