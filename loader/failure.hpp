// The loader's one kind of error, and the way its messages are put together.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace mpimux::loader {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (text.append(parts), ...);
  return text;
}

template <class Items, class Spell>
std::string listed(const Items& items, Spell spell, std::string_view separator = ", ") {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(spell(item));
  return text;
}

// The message is for the user: what failed, the value, where it came from, and the next step.
class Failure : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Failure(std::string_view first, const Parts&... rest)
      : std::runtime_error(concat(first, rest...)) {}
};

// Writes "mpimux: text" to stderr in one piece, so that ranks' messages do not interleave.
void report(std::string_view text);

// Reports, and ends the process without running exit handlers, which might call MPI.
[[noreturn]] void fail(std::string_view text);

bool debugging();

template <class... Parts>
void narrate(const Parts&... parts) {
  if (debugging()) report(concat(parts...));
}

}  // namespace mpimux::loader
