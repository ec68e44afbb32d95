// This rank's line to the analysis. A thread of its own sends what has gathered, and says when the rank is
// stuck.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "wrappers/check/events.hpp"

namespace mpimux::check {

class Log {
 public:
  // `threads_of_mpi` have been started by the MPI. Any other but the main one is the program's.
  void open(int socket, int threads_of_mpi);
  // Sends the rest. With `waits`, it returns once the analysis has ended.
  void close(bool waits);
  // In the child of a fork.
  void abandon() { is_open_ = false; }
  [[nodiscard]] bool is_open() const { return is_open_.load(std::memory_order_relaxed); }

  // These are for one thread at a time.
  void add(const Event& event) {
    const std::size_t count = count_.load(std::memory_order_relaxed);
    events_[count] = event;
    count_.store(count + 1, std::memory_order_release);
    if (count + 1 == capacity) [[unlikely]]
      make_room();
  }
  void define(const std::string& line);
  // Set before a call adds what it waits for, and cleared once it has added the outcome.
  void set_waiting(bool is_waiting) { is_waiting_.store(is_waiting, std::memory_order_release); }
  // For a call that waits for any of several operations. Only if it gets stuck does the log's thread ask for
  // their slots.
  void set_alternatives(std::function<std::vector<std::uint32_t>()> slots);

  // These are for any thread, and false if the analysis is not there.
  bool tell(Type type);
  bool tell_finding(const std::string& line);
  // Waits until the analysis has answered all that has been told. Returns whether it knows of errors.
  bool wait_for_answer();

  // From now on, further threads of the program's could call MPI.
  void watch_threads() { watches_threads_ = true; }

  // How many bytes of buffers may still be read before the next tick.
  std::atomic<std::int64_t> reading_allowance = 64 * allowance_for_a_tick;

 private:
  static constexpr std::size_t capacity = 2048;
  static constexpr std::int64_t allowance_for_a_tick = 1 << 20;

  [[gnu::noinline]] void make_room();
  void keep_sending();
  void hear_answers();
  void say_whether_stuck();
  // With the mutex held.
  void send_gathered();
  bool send(std::span<const Event> events);

  std::array<Event, capacity> events_{};
  std::atomic<std::size_t> count_ = 0;
  std::atomic<bool> is_open_ = false, is_waiting_ = false, watches_threads_ = false, knows_of_errors_ = false;
  std::atomic<int> questions_ = 0, answers_ = 0;

  std::mutex mutex_;
  int socket_ = -1;
  std::size_t sent_ = 0;
  int quiet_ticks_ = 0;
  bool has_said_returned_ = true;
  int most_threads_ = 0;
  std::function<std::vector<std::uint32_t>()> alternatives_;
  std::thread sender_;
};

// Never destroyed: MPI may be called from exit handlers.
inline Log& the_log = *new Log;

// Of this process.
int count_threads();

}  // namespace mpimux::check
