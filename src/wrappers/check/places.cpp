// Asks the files for names and lines.
#include "wrappers/check/places.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "loader/site.hpp"
#include "wrappers/format.hpp"
#include "wrappers/site_name.hpp"

namespace mpimux::check {
namespace {

// Another process reads the debug information, so that no rank has to load a library for that.
std::string source_line(const Place& place) {
  static const std::string reader = loader::own_library_folder() + "/mpimux/source-line";
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  const std::string offset = std::to_string(place.offset);
  const std::array<const char*, 4> arguments{reader.c_str(), place.file.c_str(), offset.c_str(), nullptr};
  std::array<char*, 1> no_variables{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, reader.c_str(), &actions, nullptr,
                                const_cast<char**>(arguments.data()), no_variables.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::array<char, 512> line{};
  const ssize_t length = TEMP_FAILURE_RETRY(read(ends[0], line.data(), line.size()));
  close(ends[0]);
  if (error == 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return {line.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

}  // namespace

const std::string& name_of(const Place& place) {
  static auto& names = *new std::map<const Place*, std::string>;
  std::string& name = names[&place];
  if (!name.empty()) return name;
  name = place.is_in_script ? line_name(place.file, place.offset)
                            : site_name(place.file, place.offset, true, source_line(place));
  // Names come from the program, and must not steer the terminal.
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return name;
}

std::string as_fields(const Place& place) {
  std::string fields = format::line("", place.function, place.file, place.offset, place.is_in_script ? 1 : 0);
  fields.pop_back();
  return fields;
}

const Place* place_in(std::span<const std::string> fields) {
  return lasting({fields[0], fields[1], std::stoull(fields[2]), fields[3] == "1"});
}

}  // namespace mpimux::check
