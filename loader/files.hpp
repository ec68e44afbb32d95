// The few questions that the loader asks of the file system. <filesystem> would bring iostreams and
// locales into every rank.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpimux::loader {

bool exists(const std::string& path);
bool is_folder(const std::string& path);
bool is_executable(const std::string& path);

// Absolute and free of links; unchanged if it does not exist.
std::string resolved(const std::string& path);
std::string parent_of(std::string_view path);
std::string name_in(std::string_view path);

// Nothing, with errno set, if the file cannot be read or is longer than that.
std::optional<std::string> read_text(const std::string& path, std::size_t most_bytes);
// Whatever the system that wrote the text ends a line with, and without a byte-order mark.
std::vector<std::string_view> lines_of(std::string_view text);

// Escapes text for use in a pattern.
std::string literal(std::string_view text);
std::vector<std::string> matching(const std::string& pattern);

}  // namespace mpimux::loader
