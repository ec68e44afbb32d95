// Sends a rank's events.
#include "wrappers/check/log.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "wrappers/check/connections.hpp"
#include "wrappers/threads.hpp"

namespace mpimux::check {
namespace {

// Long enough for a send that the MPI buffers to return, also on a busy machine.
constexpr int ticks_until_stuck = 25;

std::vector<Event> in_pieces(Type type, std::string_view line) {
  std::vector<Event> pieces;
  for (std::size_t start = 0; start < line.size(); start += Event::text_size)
    line.copy(pieces.emplace_back(Event{type}).text(), Event::text_size, start);
  return pieces;
}

// The program's threads may hold any lock, so no exit handler runs.
[[noreturn]] void stop_process() {
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  _exit(EXIT_FAILURE);
}

}  // namespace

// A folder has two links more than it has folders in it.
int count_threads() {
  struct stat threads {};
  return stat("/proc/self/task", &threads) == 0 ? static_cast<int>(threads.st_nlink) - 2 : INT16_MAX;
}

void Log::open(int socket, int threads_of_mpi) {
  socket_ = socket;
  count_ = 0;
  most_threads_ = threads_of_mpi + 2;
  is_open_ = true;
  sender_ = record::thread_without_signals([this] { keep_sending(); });
}

void Log::close(bool waits) {
  if (!tell(Type::goodbye)) return;
  // Closing a socket that has an answer in it could drop what it has yet to send.
  while (waits ? is_open() : answers_ < questions_ && is_open()) usleep(200);
  is_open_ = false;
  shutdown(socket_, SHUT_RDWR);
  sender_.join();
  ::close(socket_);
}

bool Log::send(std::span<const Event> events) {
  return is_open() && send_all(socket_, events.data(), events.size_bytes());
}

void Log::send_gathered() {
  const std::size_t count = count_.load(std::memory_order_acquire);
  if (watches_threads_ && count_threads() > most_threads_) {
    most_threads_ = INT32_MAX;
    send({{{Type::may_have_threads}}});
  }
  if (count == sent_) return;
  send(std::span(events_).subspan(sent_, count - sent_));
  sent_ = count;
  quiet_ticks_ = 0;
  has_said_returned_ = false;
}

void Log::make_room() {
  const std::lock_guard lock(mutex_);
  send_gathered();
  count_ = sent_ = 0;
}

void Log::define(const std::string& line) {
  for (const Event& piece : in_pieces(Type::definition_text, line)) add(piece);
}

void Log::set_alternatives(std::function<std::vector<std::uint32_t>()> slots) {
  const std::lock_guard lock(mutex_);
  alternatives_ = std::move(slots);
  quiet_ticks_ = 0;
  has_said_returned_ = false;
}

bool Log::tell(Type type) {
  if (!is_open()) return false;
  const std::lock_guard lock(mutex_);
  send_gathered();
  if (type == Type::settle || type == Type::goodbye) ++questions_;
  return send({{{type}}});
}

bool Log::tell_finding(const std::string& line) {
  if (!is_open()) return false;
  const std::lock_guard lock(mutex_);
  send_gathered();
  ++questions_;
  return send(in_pieces(Type::finding_text, line));
}

// In a simulation, sleeping lets the other ranks run.
bool Log::wait_for_answer() {
  for (const int asked = questions_; answers_ < asked && is_open();) usleep(200);
  return knows_of_errors_;
}

void Log::hear_answers() {
  std::array<Answer, 64> answers{};
  const ssize_t count = recv(socket_, answers.data(), answers.size(), MSG_DONTWAIT);
  if (count == 0 || (count < 0 && errno != EAGAIN)) is_open_ = false;
  for (ssize_t i = 0; i < count; ++i) {
    if (answers[i] == Answer::stop) stop_process();
    if (answers[i] == Answer::noted_and_has_errors) knows_of_errors_ = true;
    ++answers_;
  }
}

void Log::say_whether_stuck() {
  const std::lock_guard lock(mutex_);
  send_gathered();
  if (!is_waiting_.load(std::memory_order_acquire)) {
    if (!std::exchange(has_said_returned_, true)) send({{{Type::returned}}});
    quiet_ticks_ = 0;
  } else if (++quiet_ticks_ == ticks_until_stuck) {
    std::vector<Event> events;
    for (const std::uint32_t slot : alternatives_ ? alternatives_() : std::vector<std::uint32_t>{})
      events.push_back({.type = Type::alternative, .slot = slot});
    events.push_back({Type::stuck});
    send(events);
  }
}

void Log::keep_sending() {
  auto next_tick = std::chrono::steady_clock::now() + tick;
  while (is_open()) {
    pollfd answers{socket_, POLLIN, 0};
    if (poll(&answers, 1, tick.count()) > 0) hear_answers();
    if (std::chrono::steady_clock::now() < next_tick) continue;
    next_tick = std::chrono::steady_clock::now() + tick;
    say_whether_stuck();
    if (reading_allowance < allowance_for_a_tick) reading_allowance = allowance_for_a_tick;
  }
}

}  // namespace mpimux::check
