// Holds the program to its level of thread support, and guards the checker's own state where threads share
// it.
#pragma once

#include <atomic>
#include <mutex>

#include "wrappers/check/complaints.hpp"
#include "wrappers/threads.hpp"

namespace mpimux::check {

class Call;

class Thread {
 public:
  using Lock = std::unique_lock<std::recursive_mutex>;

  class Unlocked {
   public:
    explicit Unlocked(Lock& lock) : lock_(lock.owns_lock() ? &lock : nullptr) {
      if (lock_ != nullptr) lock_->unlock();
    }
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked() {
      if (lock_ != nullptr) lock_->lock();
    }

   private:
    Lock* lock_;
  };

  explicit Thread(int /*number*/) {}
  static Thread& own() { return record::Threads<Thread>::mine(); }

  void enter(const Site& site, bool is_nested, Lock& lock) {
    if (this != sole_caller.load(std::memory_order_relaxed)) [[unlikely]]
      enter_among_others(site, is_nested, lock);
  }
  static void leave() { current_site.store(nullptr, std::memory_order_relaxed); }

  // By the thread that has started MPI.
  static void set_level(int provided);
  // A session has a level of its own, which is not followed.
  static void allow_for_session();
  static bool has_sessions();
  static bool may_be_concurrent() { return sole_caller.load(std::memory_order_relaxed) == nullptr; }
  // Whether calls of several threads may be under way at once.
  static bool are_concurrent();
  static void check_is_main(const Site& site);

  record::Sites sites;
  Call* call = nullptr;  // the innermost
  // The next call may get a copy of a Fortran section, which is gone once its request is.
  bool expects_stand_in = false;

 private:
  void enter_among_others(const Site& site, bool is_nested, Lock& lock);

  // The main thread, while no other may call or has called.
  static inline std::atomic<const Thread*> sole_caller = nullptr;
  // Kept at MPI_THREAD_SERIALIZED.
  static inline std::atomic<const Site*> current_site = nullptr;
};

}  // namespace mpimux::check
