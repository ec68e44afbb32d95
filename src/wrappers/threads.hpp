// Gives each thread its own records, so that recording takes no lock; and starts the wrappers' own.
#pragma once

#include <pthread.h>

#include <csignal>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace mpimux::record {

// The program's signals are not for a wrapper's threads.
template <class Work>
std::thread thread_without_signals(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread(work);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

// A thread that ends leaves its records to the next new one, so memory follows the threads alive at once.
template <class Records>
class Threads {
 public:
  static Records& mine() {
    if (mine_ == nullptr) [[unlikely]]
      take();
    return *mine_;
  }
  // For use inside a call, which has already asked.
  static Records& mine_again() { return *mine_; }

  // In the child of a fork, where the thread that may hold the lock is gone.
  static void unlock_after_fork() { new (&pool().mutex) std::mutex; }

  template <class Visit>
  static void for_each(Visit visit) {
    const std::lock_guard lock(pool().mutex);
    for (Records& records : pool().all) visit(records);
  }

 private:
  struct Pool {
    std::mutex mutex;
    std::list<Records> all;
    std::vector<Records*> free;
    pthread_key_t key{};
    bool has_key = pthread_key_create(&key, give_back) == 0;
  };

  static Pool& pool() {
    static auto& the_pool = *new Pool;
    return the_pool;
  }

  [[gnu::noinline, gnu::cold]] static void take() noexcept {
    const std::lock_guard lock(pool().mutex);
    if (pool().free.empty())
      pool().free.push_back(&pool().all.emplace_back(static_cast<int>(pool().all.size())));
    mine_ = pool().free.back();
    pool().free.pop_back();
    if (pool().has_key) pthread_setspecific(pool().key, mine_);
  }

  static void give_back(void* records) {
    const std::lock_guard lock(pool().mutex);
    pool().free.push_back(static_cast<Records*>(records));
    mine_ = nullptr;
  }

  [[gnu::tls_model("initial-exec")]] static inline thread_local Records* mine_ = nullptr;
};

}  // namespace mpimux::record
