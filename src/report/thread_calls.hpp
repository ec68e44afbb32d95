// Groups one thread's records into calls.
#pragma once

#include "report/events.hpp"

namespace mpimux::report {

// Fruitless polls from one site, which the trace has only counted.
struct Tally {
  const Site* site;
  std::uint64_t calls;
  Nanoseconds time;
};

// A call as its records give it. Details outside any call make one without a site.
struct RawCall {
  const Site* site = nullptr;
  Nanoseconds start = 0, end = 0;
  bool finished = false;
  bool follows_gap = false;
  int error = 0;
  std::vector<format::Record> details;
  std::vector<Tally> tallies;
  std::vector<RawCall> nested;
};

class ThreadCalls {
 public:
  ThreadCalls(Recording& recording, const Rank& rank, int thread);

  // Reads the next outermost call into `raw`.
  bool advance();

  int number;
  RawCall raw;

 private:
  void reset();
  Nanoseconds time_of(const format::Record& mark);
  RawCall* begin_call(const format::Record& mark);
  void add_tally(RawCall& polls, const format::Record& tally);
  bool read_tallies(const format::Record& first);
  bool leave(const format::Record& mark);

  const Rank& rank_;
  EventFile file_;
  std::vector<RawCall*> open_;
  std::uint64_t first_ticks_;
  double first_time_, rate_;
  Nanoseconds now_ = 0;
};

}  // namespace mpimux::report
