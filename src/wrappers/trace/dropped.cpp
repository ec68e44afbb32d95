// Adds up records, as a profile would have: a nonblocking receive counts the size of its buffer.
#include "wrappers/trace/dropped.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <span>

namespace mpimux::record {
namespace {

using format::Record;
using format::Type;

struct Persistent {
  int site;
  Record description;
};

std::mutex mutex;

// Handles are used again, so it stays as small as the most requests that have existed at once.
auto& persistent_requests() {
  static auto& all = *new std::map<std::uint64_t, Persistent>;
  return all;
}

}  // namespace

void Dropped::note_persistent(std::uint64_t request, int site, const Record& description) {
  const std::lock_guard lock(mutex);
  persistent_requests()[request] = {site, description};
}

void Dropped::add(const char* window) {
  for (std::size_t at = 0; at < format::window_size && static_cast<Type>(window[at]) != Type::padding;) {
    Record record{};
    const std::size_t size = format::size_of(static_cast<Type>(window[at]));
    std::memcpy(&record, window + at, size);
    at += size;
    if (record.type == Type::enter) {
      open_.push_back({record.value, record.second, 0, details_.size()});
    } else if (record.type == Type::tally) {
      by_site_[record.value].count += record.calls();
      by_site_[record.value].ticks += record.ticks();
    } else if (!open_.empty()) {
      record.type == Type::leave ? leave(record) : details_.push_back(record);
    }
  }
}

void Dropped::leave(const Record& mark) {
  const OpenCall call = open_.back();
  open_.pop_back();
  const std::uint64_t ticks = std::max(mark.second, call.start) - call.start;
  ++by_site_[call.site].count;
  by_site_[call.site].ticks += ticks - std::min(call.nested_ticks, ticks);
  if (!open_.empty()) open_.back().nested_ticks += ticks;
  if (mark.value == 0) add_details(call);
  details_.resize(call.first_detail);
}

void Dropped::add_details(const OpenCall& call) {
  const auto details = std::span(details_).subspan(call.first_detail);
  if (!details.empty() && details.back().type == Type::persistent_request) return;
  for (const Record& detail : details) {
    if (format::is_description(detail.type)) add_transfer(call.site, detail);
    if (detail.type == Type::completed && detail.request == 0 && details[0].type != Type::completed)
      by_site_[call.site].bytes += detail.bytes;
    if (detail.type != Type::started) continue;
    const std::lock_guard lock(mutex);
    if (const auto found = persistent_requests().find(detail.second); found != persistent_requests().end())
      add_transfer(found->second.site, found->second.description);
  }
}

void Dropped::add_transfer(int site, const Record& description) {
  by_site_[site].bytes += description.bytes;
  if ((description.type != Type::send && description.type != Type::put) || description.peer() < 0) return;
  ++sizes_[format::size_bucket(description.bytes)];
  Totals& sent = sent_[{description.value, description.peer()}];
  ++sent.count;
  sent.bytes += description.bytes;
}

std::string Dropped::text(const std::string& cause) const {
  std::string lines = format::line("cause", cause);
  for (const auto& [site, totals] : by_site_)
    lines += format::line("calls", site, totals.count, totals.ticks, totals.bytes);
  for (const auto& [to, totals] : sent_)
    lines += format::line("sent", to.first, to.second, totals.count, totals.bytes);
  for (const auto& [bucket, count] : sizes_) lines += format::line("sizes", bucket, count);
  return lines;
}

}  // namespace mpimux::record
