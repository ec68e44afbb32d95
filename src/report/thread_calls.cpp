// Reads calls from an events file.
#include "report/thread_calls.hpp"

#include <algorithm>
#include <cstring>

namespace mpimux::report {
namespace {

using format::Record;
using format::Type;

constexpr std::size_t deepest_nesting = 64;

Record record_at(const char* bytes) {
  Record record{};
  std::memcpy(&record, bytes, 16);
  if (format::size_of(record.type) > 16) std::memcpy(&record.bytes, bytes + 16, 16);
  return record;
}

}  // namespace

ThreadCalls::ThreadCalls(Recording& recording, const Rank& rank, int thread)
    : number(thread),
      rank_(rank),
      file_(rank.event_files[thread], recording),
      first_ticks_(rank.clock.front().first),
      first_time_(
          static_cast<double>(static_cast<long double>(rank.clock.front().second) - recording.origin)),
      rate_(rank.nanoseconds_per_tick()) {}

bool ThreadCalls::advance() {
  raw.follows_gap = false;
  reset();
  while (const char* bytes = file_.next()) {
    const Record record = record_at(bytes);
    if (file_.take_gap()) {
      raw.follows_gap = true;
      reset();
    }
    if (record.type == Type::enter) {
      if (RawCall* entered = begin_call(record)) {
        entered->start = time_of(record);
        open_.push_back(entered);
      }
    } else if (record.type == Type::leave || record.type == Type::tally) {
      if (record.type == Type::leave ? leave(record) : read_tallies(record)) return true;
    } else {
      (open_.empty() ? raw : *open_.back()).details.push_back(record);
      if (open_.empty() && !format::is_description(record.type)) return true;
    }
  }
  for (RawCall* unfinished : open_) unfinished->end = now_;
  return !open_.empty();
}

void ThreadCalls::reset() {
  open_.clear();
  raw.details.clear();
  raw.tallies.clear();
  raw.nested.clear();
  raw.site = nullptr;
  raw.start = raw.end = now_;
  raw.finished = true;
  raw.error = 0;
}

// Time never runs backwards, even where processors' counters disagree.
Nanoseconds ThreadCalls::time_of(const Record& mark) {
  const double time =
      first_time_ + static_cast<double>(static_cast<std::int64_t>(mark.second - first_ticks_)) * rate_;
  return now_ = std::max(now_, static_cast<Nanoseconds>(std::clamp(time, 0.0, 1e16)));
}

// Null if the record is garbled.
RawCall* ThreadCalls::begin_call(const Record& mark) {
  const auto site = rank_.sites.find(mark.value);
  if (site == rank_.sites.end() || open_.size() == deepest_nesting) {
    file_.garbled();
    return nullptr;
  }
  if (open_.empty()) reset();
  RawCall& call = open_.empty() ? raw : open_.back()->nested.emplace_back();
  call.site = site->second;
  call.finished = false;
  return &call;
}

void ThreadCalls::add_tally(RawCall& polls, const Record& tally) {
  const auto site = rank_.sites.find(tally.value);
  if (site == rank_.sites.end()) return;
  polls.end = time_of(tally);
  polls.tallies.push_back({site->second, tally.calls(), rank_.nanoseconds_in(tally.ticks())});
}

// Those that follow each other make one call, from the end of the poll before them.
bool ThreadCalls::read_tallies(const Record& first) {
  RawCall* polls = begin_call(first);
  if (polls == nullptr) return false;
  polls->start = now_;
  polls->finished = true;
  add_tally(*polls, first);
  for (const char* next = nullptr;
       (next = file_.peek()) != nullptr && static_cast<Type>(*next) == Type::tally;)
    add_tally(*polls, record_at(file_.next()));
  return open_.empty();
}

bool ThreadCalls::leave(const Record& mark) {
  if (open_.empty()) return false;
  RawCall& left = *open_.back();
  left.end = time_of(mark);
  left.finished = true;
  left.error = mark.value;
  open_.pop_back();
  return open_.empty();
}

}  // namespace mpimux::report
