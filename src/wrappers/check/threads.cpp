// Checks calls from further threads.
#include "wrappers/check/threads.hpp"

#include "wrappers/check/log.hpp"

namespace mpimux::check {
namespace {

auto& mutex = *new std::recursive_mutex;
const Thread* main_thread = nullptr;
int level = MPI_THREAD_MULTIPLE;
bool any_session = false, is_concurrent = false;

void note_concurrency() {
  if (!is_concurrent) is_concurrent = the_log.tell(Type::has_threads);
}

}  // namespace

void Thread::enter_among_others(const Site& site, bool is_nested, Lock& lock) {
  lock = Lock(mutex);
  if (main_thread == nullptr || is_nested) return;
  if (level == MPI_THREAD_SERIALIZED) {
    const Site* other = current_site.exchange(&site);
    if (other == nullptr) return;
    note_concurrency();
    complain(Kind::threads, site, "two threads are in MPI at once, and the level is MPI_THREAD_SERIALIZED.",
             {other, "is under way"});
    return;
  }
  if (this == main_thread) return;
  sole_caller = nullptr;
  note_concurrency();
  if (level == MPI_THREAD_MULTIPLE) return;
  complain(Kind::threads, site,
           words("a thread other than the main one calls MPI, and the level is ",
                 name_of_constant<kind::ThreadLevel>(level), "."));
}

void Thread::set_level(int provided) {
  main_thread = &own();
  level = any_session ? MPI_THREAD_MULTIPLE : provided;
  if (level <= MPI_THREAD_FUNNELED) sole_caller = main_thread;
  if (level == MPI_THREAD_MULTIPLE) the_log.watch_threads();
}

void Thread::allow_for_session() {
  const std::lock_guard lock(mutex);
  any_session = true;
  level = MPI_THREAD_MULTIPLE;
  sole_caller = nullptr;
  the_log.watch_threads();
}

bool Thread::has_sessions() { return any_session; }
bool Thread::are_concurrent() { return is_concurrent; }

void Thread::check_is_main(const Site& site) {
  if (main_thread != nullptr && main_thread != &own())
    complain(Kind::threads, site,
             "MPI_Finalize is called by another thread than the one that has started MPI.");
}

}  // namespace mpimux::check
