// Reads the ranks' sockets, drives the replay, and answers.
#include "wrappers/check/analysis/server.hpp"

#include <sched.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "loader/failure.hpp"
#include "wrappers/check/analysis/checks.hpp"
#include "wrappers/check/connections.hpp"
#include "wrappers/check/places.hpp"
#include "wrappers/format.hpp"

namespace mpimux::check::analysis {
namespace {

class Server {
 public:
  explicit Server(const std::vector<int>& sockets)
      : job_(static_cast<int>(sockets.size())),
        longest_backlog_(std::clamp<std::size_t>((1 << 21) / sockets.size(), 1 << 13, 1 << 15)) {
    for (const int socket : sockets) {
      epoll_event wanted{EPOLLIN, {.u64 = lines_.size()}};
      epoll_ctl(poller_, EPOLL_CTL_ADD, socket, &wanted);
      lines_.push_back({socket});
    }
  }

  void run() {
    auto next_tick = std::chrono::steady_clock::now() + tick;
    std::vector<epoll_event> readable(lines_.size());
    while (ended_ < lines_.size() && !job_.must_stop) {
      const int count = epoll_wait(poller_, readable.data(), static_cast<int>(readable.size()), tick.count());
      for (int i = 0; i < count; ++i) read_from(static_cast<int>(readable[i].data.u64));
      if (std::chrono::steady_clock::now() < next_tick) continue;
      judge_contests(job_, false);
      look_for_deadlocks(job_);
      answer_due();
      next_tick = std::chrono::steady_clock::now() + tick;
    }
    if (!job_.must_stop && goodbyes_ == lines_.size()) finish();
    publish_summary();
    // Hydra drops what a rank has written just before the job ends.
    if (has_published_error()) usleep(std::chrono::microseconds(2 * tick).count());
    for (const Line& line : lines_) {
      if (job_.must_stop) answer(line, Answer::stop);
      close(line.socket);
    }
    close(poller_);
  }

 private:
  struct Line {
    int socket;
    std::string partial_event{}, definition{}, finding{};
    bool has_ended = false;
  };

  static void answer(const Line& line, Answer answer) { send_all(line.socket, &answer, sizeof answer); }

  void answer_due() {
    ++ticks_;
    for (; !due_.empty() && due_.begin()->first <= ticks_ && !job_.must_stop; due_.erase(due_.begin()))
      answer(lines_[due_.begin()->second],
             has_published_error() ? Answer::noted_and_has_errors : Answer::noted);
  }

  void end(Line& line) {
    if (!std::exchange(line.has_ended, true)) ++ended_;
  }

  void read_from(int rank) {
    Line& line = lines_[rank];
    char* const bytes = reinterpret_cast<char*>(events_.data());
    std::size_t size = line.partial_event.copy(bytes, sizeof(Event));
    const ssize_t got = recv(line.socket, bytes + size, events_.size() * sizeof(Event) - size, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN) return;
    if (got <= 0) {
      epoll_ctl(poller_, EPOLL_CTL_DEL, line.socket, nullptr);
      return end(line);
    }
    size += got;
    line.partial_event.assign(bytes + size - size % sizeof(Event), size % sizeof(Event));
    for (const Event& event : std::span(events_).first(size / sizeof(Event)))
      event.type < Type::settle ? take_event(job_, rank, event) : take_own(rank, event);
    job_.wake(rank);
    advance(job_);
    shorten_backlog(job_, rank, longest_backlog_);
  }

  void take_own(int rank, const Event& event) {
    // The others' events take a tick to come, and several on a busy machine.
    constexpr int ticks_to_settle = 10, ticks_to_print = 2;
    Line& line = lines_[rank];
    if (event.type == Type::settle) return static_cast<void>(due_.emplace(ticks_ + ticks_to_settle, rank));
    if (event.type == Type::goodbye) {
      take_event(job_, rank, {Type::returned});
      answer(line, Answer::noted);
      ++goodbyes_;
      return end(line);
    }
    const bool is_finding = event.type == Type::finding_text;
    std::string& text = is_finding ? line.finding : line.definition;
    text.append(event.text(), strnlen(event.text(), Event::text_size));
    if (!text.ends_with('\n')) return;
    text.pop_back();
    const auto fields = format::fields_of(std::exchange(text, {}));
    if (!is_finding) return define(rank, fields);
    take_finding(rank, fields);
    is_error(static_cast<Kind>(std::stoi(fields[1])))
        ? static_cast<void>(due_.emplace(ticks_ + ticks_to_print, rank))
        : answer(line, Answer::noted);
  }

  void define(int rank, std::span<const std::string> fields) {
    if (fields[0] == "signature") return job_.signatures.define(fields.subspan(1));
    auto& sites = job_.ranks[rank].sites;
    const std::size_t number = std::stoul(fields[1]);
    sites.resize(std::max(sites.size(), number + 1));
    sites[number] = place_in(fields.subspan(2));
  }

  // The kind, the count and the text; then for each call a place and a remark.
  static void take_finding(int rank, std::span<const std::string> fields) {
    Finding finding{static_cast<Kind>(std::stoi(fields[1])), fields[3], {}};
    for (auto rest = fields.subspan(4); !rest.empty(); rest = rest.subspan(fields_of_a_place + 1))
      finding.calls.push_back({rank, place_in(rest), rest[fields_of_a_place]});
    publish(finding, std::stoull(fields[2]));
  }

  void finish() {
    do {
      judge_contests(job_, true);
      look_for_deadlocks(job_);
    } while (!job_.contested.empty());
    for (int rank = 0; rank < std::ssize(job_.ranks); ++rank) shorten_backlog(job_, rank, 0);
    // All ranks have ended by themselves.
    if (std::exchange(job_.must_stop, false) || job_.outlives_world) return;
    for (const auto& [identity, context] : job_.contexts) {
      report_unreceived(context);
      report_unjoined(context);
      report_races(context);
    }
    if (job_.has_lost_messages && !has_published_error()) {
      loader::report(
          "check could not follow all messages, as one was cancelled, failed or went through PMPI_. From "
          "there on it has made only its other checks.");
    }
  }

  Job job_;
  std::size_t longest_backlog_;
  int poller_ = epoll_create1(EPOLL_CLOEXEC);
  std::vector<Line> lines_;
  std::vector<Event> events_ = std::vector<Event>(2048);
  std::size_t ended_ = 0, goodbyes_ = 0;
  std::int64_t ticks_ = 0;
  std::multimap<std::int64_t, int> due_;  // the ranks to answer, by tick
};

// The launcher may have bound rank 0 to one core, which it keeps busy.
void use_any_core() {
  cpu_set_t cores;
  std::memset(&cores, 0xff, sizeof cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

}  // namespace

void serve(const std::vector<int>& sockets_of_ranks) {
  use_any_core();
  Server(sockets_of_ranks).run();
}

}  // namespace mpimux::check::analysis
