// Counts and sends a rank's own findings.
#include "wrappers/check/complaints.hpp"

#include <utility>

#include "wrappers/check/log.hpp"
#include "wrappers/check/places.hpp"
#include "wrappers/run.hpp"

namespace mpimux::check {
namespace {

struct Complaint {
  Finding finding;
  std::uint64_t repeats = 0;
};

std::mutex mutex;
auto& complaints = *new std::map<std::tuple<Kind, const Site*, const Site*>, Complaint>;

void send(const Finding& finding, std::uint64_t count) {
  std::string line = format::line("", static_cast<int>(finding.kind), count, finding.text);
  for (const Finding::Call& call : finding.calls)
    line.insert(line.size() - 1, as_fields(*call.place) + "\t" + format::escaped(call.remark));
  if (!the_log.tell_finding(line)) publish(finding, count);
}

}  // namespace

Place place_of(const Site& site) {
  return {mpi_name(site.function), *site.file, site.offset, site.is_in_script};
}

void complain(Kind kind, const Site& site, const std::string& text, OtherCall other) {
  std::unique_lock lock(mutex);
  const auto [entry, is_new] = complaints.try_emplace({kind, &site, other.site});
  if (!is_new) return static_cast<void>(++entry->second.repeats);
  const int rank = record::run().rank;
  Finding& finding = entry->second.finding = {kind, text, {{rank, lasting(place_of(site))}}};
  if (other.site != nullptr) finding.calls.push_back({rank, lasting(place_of(*other.site)), other.remark});
  lock.unlock();
  send(finding, 1);
  if (is_error(kind)) the_log.wait_for_answer();
}

void send_repeats() {
  const std::lock_guard lock(mutex);
  for (auto& [key, complaint] : complaints) {
    if (complaint.repeats > 0) send(complaint.finding, std::exchange(complaint.repeats, 0));
  }
}

}  // namespace mpimux::check
