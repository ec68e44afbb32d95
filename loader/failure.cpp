// Writes the loader's messages.
#include "loader/failure.hpp"

#include <unistd.h>

#include <cstdio>

#include "loader/environment.hpp"

namespace mpimux::loader {

void report(std::string_view text) {
  const std::string line = concat("mpimux: ", text, "\n");
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fflush(stderr);
}

void fail(std::string_view text) {
  report(text);
  std::fflush(stdout);
  _exit(1);
}

bool debugging() {
  static const bool enabled = setting(variable::debug).enabled(false);
  return enabled;
}

}  // namespace mpimux::loader
