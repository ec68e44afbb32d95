// A session may begin before MPI_Init or outlive MPI_Finalize, and the back end can start only once.
#include "emulate/sessions/shared_start.hpp"

#include <unistd.h>

#include "common/unrelayed_callback.hpp"
#include "emulate/requests/buffers.hpp"

namespace mpimux::emulate {
namespace {

std::recursive_mutex mutex;
decltype(Table::Init_thread) start_back_end = nullptr;
decltype(Table::Finalize) end_back_end = nullptr;
std::atomic<bool> started_by_session = false, world_begun = false, world_ended = false;
int open_sessions = 0;
pid_t session_process = 0;  // not 0 once there has been a session
bool is_exiting = false;

// Their keyvals, in the order of their setting. MPI_Finalize has to delete them even if the back end goes on.
struct SelfAttributes : std::vector<int> {};
// Only a delete callback can tell whether that was done.
LateRoute watching_attributes;

// A process that leaves in the middle of its work must not wait for the others. A static object's destructor
// may still finalize a session or the world after the exit handler has run, so each of those asks again.
void end_if_over() {
  if (is_exiting && getpid() == session_process && open_sessions == 0 && world_begun == world_ended)
    end_back_end();
}

void note_exit() {
  is_exiting = true;
  end_if_over();
}

template <class Start>
void begin_world(int* provided, Start start) {
  const std::lock_guard lock(mutex);
  if (!started_by_session || world_begun) {
    check(start());
  } else if (provided != nullptr) {
    check(internal_calls.Query_thread(provided));
  }
  world_begun = true;
}

int init_thread(int* argc, char*** argv, int required, int* provided) {
  return guarded(
      [&] { begin_world(provided, [&] { return start_back_end(argc, argv, required, provided); }); });
}

// With no barrier, since a rank that has had no session ends its back end now.
void leave_world() {
  require(world_begun && !world_ended, MPI_ERR_OTHER);
  for (auto& keyvals = the<SelfAttributes>(); !keyvals.empty();)
    check(with_emulation.Comm_delete_attr(MPI_COMM_SELF, keyvals.back()));
  flush_buffers_of_world();
  world_ended = true;
  end_if_over();
}

int finalize() {
  std::unique_lock lock(mutex);
  if (session_process != 0) return guarded(leave_world);
  lock.unlock();
  return end_back_end();
}

void watch_attributes() {
  wrap_each<&Table::Comm_create_keyval, &Table::Keyval_create>(
      Stage::bookkeeping, [](auto next, auto* copy, auto* forget, auto... rest) {
        if (forget != nullptr && address_of(forget) != unrelayed_callback) watching_attributes.open();
        return next(copy, forget, rest...);
      });
  wrap_each<&Table::Comm_set_attr, &Table::Attr_put, &Table::Comm_delete_attr, &Table::Attr_delete>(
      Stage::bookkeeping,
      [](auto next, MPI_Comm comm, int keyval, auto... value) {
        if (comm != MPI_COMM_SELF) return next(comm, keyval, value...);
        const int code = next(comm, keyval, value...);
        const std::lock_guard lock(mutex);
        std::erase(the<SelfAttributes>(), keyval);
        if (sizeof...(value) > 0 && code == MPI_SUCCESS) the<SelfAttributes>().push_back(keyval);
        return code;
      },
      &watching_attributes);
}

}  // namespace

bool begin_session(int thread_level) {
  const std::lock_guard lock(mutex);
  if (result_of<int>(back_end.Finalized) != 0) return false;
  if (result_of<int>(back_end.Initialized) == 0) {
    result_of<int>(start_back_end, nullptr, nullptr, thread_level);
    started_by_session = true;
  }
  if (std::exchange(session_process, getpid()) == 0) std::atexit(note_exit);
  ++open_sessions;
  return true;
}

void end_session() {
  const std::lock_guard lock(mutex);
  --open_sessions;
  end_if_over();
}

void share_start_and_end() {
  add_layer({Function::Init_thread, Stage::emulation, address_of(init_thread),
             reinterpret_cast<void**>(&start_back_end)});
  add_layer(
      {Function::Finalize, Stage::emulation, address_of(finalize), reinterpret_cast<void**>(&end_back_end)});
  wrap(Stage::emulation, with_emulation.Init,
       [](auto next, int* argc, char*** argv) { begin_world(nullptr, [&] { return next(argc, argv); }); });
  wrap(Stage::emulation, with_emulation.Initialized, [](auto next, int* flag) {
    check(next(flag));
    if (started_by_session) *flag = world_begun ? 1 : 0;
  });
  wrap(Stage::emulation, with_emulation.Finalized, [](auto next, int* flag) {
    check(next(flag));
    if (world_ended) *flag = 1;
  });
  watch_attributes();
}

}  // namespace mpimux::emulate
