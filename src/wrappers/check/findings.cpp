// Prints, counts and stores findings.
#include "wrappers/check/findings.hpp"

#include <map>
#include <set>

#include "wrappers/check/places.hpp"
#include "wrappers/check/suppressions.hpp"
#include "wrappers/finding.hpp"
#include "wrappers/run.hpp"

namespace mpimux::check {
namespace {

struct Description {
  std::string_view name;
  bool is_error;
  const char *rule, *section;
};

// In the order of Kind. The sections are those of MPI 5.0.
constexpr Description descriptions[] = {
    {"deadlock", true, "a call that waits for another rank returns only once that rank has done its part",
     "3.5 and 6.14"},
    {"hidden-deadlock", true,
     "a send may wait for its receive, and a collective for all ranks, and a program has to allow for both",
     "3.5 and 6.14"},
    {"wildcard-race", false, "a receive from MPI_ANY_SOURCE may take any sender's message", "3.5"},
    {"collective-mismatch", true,
     "all ranks call the same collectives in the same order, with matching arguments", "6.1 and 6.14"},
    {"type-mismatch", true, "a message has to fit its receive, and to have the same basic datatypes",
     "3.2.4 and 3.3.1"},
    {"unreceived", true, "each message is received before MPI_Finalize", "11.2.2"},
    {"argument", true, "a call with an invalid argument is erroneous, also where an MPI accepts it", "2.8"},
    {"operator", true, "each predefined operator takes only certain predefined datatypes",
     "6.9.2 and 12.3.4"},
    {"large-tag", false, "an MPI need not take tags above 32767", "3.2.3"},
    {"character-reduction", false, "characters are not for reductions; MPI_SIGNED_CHAR is", "6.9.3"},
    {"handle", true, "a handle is valid until it is freed, and a datatype once it is committed",
     "2.5.1 and 5.1.9"},
    {"request", true, "each operation that is started is completed, once", "3.7.3, 3.9 and 6.12"},
    {"freed-receive", false, "an active receive should not be freed, as nothing then tells its end", "3.7.3"},
    {"overlap", true, "no other operation may use memory that a pending one writes", "2.3 and 3.7.2"},
    {"changed-buffer", true, "a buffer that is being sent may not change until its operation is complete",
     "3.7.2 and 12.3"},
    {"leak", false, "an object lasts until the program frees it", "2.5.1"},
    {"epoch", true, "a one-sided call needs an epoch, and each epoch ends before the next begins", "12.5"},
    {"outside-window", true, "a one-sided call stays within the target's window", "12.3.1"},
    {"conflict", true,
     "in one epoch, memory that is written may be accessed again only if both are accumulates", "12.7"},
    {"threads", true, "a program keeps to the level of thread support that it was given", "11.2.1"},
    {"start-and-end", true, "the world exists from MPI_Init to MPI_Finalize, which each rank calls", "11.2"},
    {"fatal", true, "an error ends the job, unless the program has set a handler", "9.3"}};
static_assert(std::size(descriptions) == static_cast<std::size_t>(Kind::count));

const Description& description_of(Kind kind) { return descriptions[static_cast<std::size_t>(kind)]; }

struct Published {
  std::mutex mutex;
  std::set<Place> places;
  // Nothing for one that is suppressed.
  std::map<std::pair<Kind, std::set<const Place*>>, std::optional<std::size_t>> numbers;
  std::vector<format::Finding> findings;
  std::atomic<bool> has_error = false;
};

Published& published() {
  static auto& all = *new Published;
  return all;
}

format::Finding in_words(const Finding& finding) {
  constexpr std::size_t most_calls = 16;
  const auto& [name, is_error, rule, section] = description_of(finding.kind);
  format::Finding words{is_error ? "error" : "warning",
                        std::string(name),
                        finding.text,
                        std::string(rule) + " (MPI 5.0, " + section + ").",
                        {}};
  for (const auto& [rank, place, remark] : finding.calls) {
    if (words.calls.size() < most_calls)
      words.calls.push_back({rank, place->function, name_of(*place), remark});
  }
  if (finding.calls.size() > most_calls)
    words.text += " Of " + std::to_string(finding.calls.size()) + " calls, these are the first.";
  return words;
}

void print(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
  std::fflush(stderr);
}

// Within `exit`, glibc lets a handler call it again, and goes on with the other handlers and the new status.
void fail_at_exit(int status, void* /*unused*/) {
  if (status == 0 && !record::run().is_forked()) std::exit(EXIT_FAILURE);
}

}  // namespace

std::string_view name_of(Kind kind) { return description_of(kind).name; }
bool is_error(Kind kind) { return description_of(kind).is_error; }

const Place* lasting(const Place& place) {
  const std::lock_guard lock(published().mutex);
  return &*published().places.insert(place).first;
}

bool publish(const Finding& finding, std::uint64_t count) {
  Published& all = published();
  const std::lock_guard lock(all.mutex);
  std::set<const Place*> places;
  for (const Finding::Call& call : finding.calls) places.insert(call.place);
  const auto [entry, is_new] = all.numbers.try_emplace({finding.kind, std::move(places)});
  auto& number = entry->second;
  if (is_new && !is_suppressed(finding)) {
    number = all.findings.size();
    format::Finding& words = all.findings.emplace_back(in_words(finding));
    words.count = 0;
    record::run().note("finding", words.severity, words.kind, words.text, words.rule);
    for (const auto& call : words.calls)
      record::run().note("call", call.rank, call.function, call.site, call.remark);
    print(words.lines());
    if (words.is_error() && !all.has_error.exchange(true)) on_exit(fail_at_exit, nullptr);
  }
  if (number) all.findings[*number].count += count;
  return number.has_value();
}

bool has_published_error() { return published().has_error; }

void publish_counts() {
  const std::lock_guard lock(published().mutex);
  for (std::size_t number = 0; const format::Finding& finding : published().findings)
    record::run().note("seen", number++, finding.count);
}

void publish_summary() {
  publish_counts();
  const std::lock_guard lock(published().mutex);
  print("mpimux check: " + summary_of(published().findings) + "\n");
}

}  // namespace mpimux::check
