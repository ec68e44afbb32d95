// The kinds of finding, and their way to the user.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mpimux::check {

enum class Kind : std::uint8_t {
  deadlock,
  hidden_deadlock,
  wildcard_race,
  collective_mismatch,
  type_mismatch,
  unreceived,
  argument,
  operation,
  large_tag,
  character_reduction,
  handle,
  request,
  freed_receive,
  overlap,
  changed_buffer,
  leak,
  epoch,
  outside_window,
  conflict,
  threads,
  start_and_end,
  fatal,
  count
};

// As findings and suppression files spell it.
std::string_view name_of(Kind kind);
bool is_error(Kind kind);

// A call in the program's code, whichever rank makes it.
struct Place {
  std::string function, file;
  std::uint64_t offset = 0;
  bool is_in_script = false;  // and then the offset is a line

  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Equal places get one address, for good.
const Place* lasting(const Place& place);

struct Finding {
  struct Call {
    int rank;
    const Place* place;
    std::string remark{};
  };

  Kind kind;
  std::string text;
  std::vector<Call> calls;
};

// Prints it and writes it to the run's folder. One of the same kind and places as an earlier one is only
// counted. Returns false if it is suppressed. After an error this process exits with a status other than 0.
bool publish(const Finding& finding, std::uint64_t count = 1);
bool has_published_error();
// Writes how often each was seen.
void publish_counts();
void publish_summary();

}  // namespace mpimux::check
