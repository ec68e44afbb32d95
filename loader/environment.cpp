// Reads the environment.
#include "loader/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "loader/failure.hpp"
#include "loader/site.hpp"

namespace mpimux::loader {
namespace {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

}  // namespace

const char* raw_variable(const char* name) { return secure_getenv(name); }

std::vector<std::string> variables_beginning(std::string_view prefix) {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (name.starts_with(prefix) && raw_variable(name.c_str()) != nullptr) names.push_back(name);
  }
  return names;
}

Setting setting(const char* name) {
  const char* value = raw_variable(name);
  Setting given{name, value == nullptr ? "" : clean(value)};
  if (!given.empty() || !is_for_sites(name)) return given;
  return site().find(name).value_or(given);
}

std::string output_folder() {
  const auto output = setting(variable::output);
  return output.empty() ? "." : output.value;
}

bool is_under_memcheck() {
  return setting("LD_PRELOAD").value.find("vgpreload_memcheck") != std::string::npos;
}

std::string clean(std::string_view text) {
  text = trim(text);
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.find(text[0], 1) == text.size() - 1) {
    text = trim(text.substr(1, text.size() - 2));
  }
  const char* home = text.starts_with("~/") ? raw_variable("HOME") : nullptr;
  return home == nullptr ? std::string(text) : concat(home, text.substr(1));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string> Setting::items() const {
  std::vector<std::string> found;
  for (std::size_t start = 0; start < value.size();) {
    const std::size_t end = std::min(value.find(':', start), value.size());
    if (auto item = clean(std::string_view(value).substr(start, end - start)); !item.empty()) {
      found.push_back(std::move(item));
    }
    start = end + 1;
  }
  return found;
}

bool Setting::enabled(bool if_empty) const {
  const std::string word = lower_case(value);
  return word.empty() ? if_empty : word != "0" && word != "no" && word != "off" && word != "false";
}

std::string Setting::quoted() const { return concat("\"", value, "\" (from ", source, ")"); }

}  // namespace mpimux::loader
