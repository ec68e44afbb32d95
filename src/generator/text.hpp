// Text helpers that the emitters share.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <string>

namespace mpimux::generator {

// Joins what `spell` makes of each item, leaving out empty results.
template <class Items, class Spell>
std::string join(const Items& items, Spell spell, const std::string& separator = ", ") {
  std::string text;
  for (const auto& item : items) {
    const std::string word = spell(item);
    if (!word.empty()) text += (text.empty() ? "" : separator) + word;
  }
  return text;
}

inline std::string in_case(std::string text, bool upper) {
  for (char& letter : text) letter = static_cast<char>(upper ? std::toupper(letter) : std::tolower(letter));
  return text;
}

template <class... Values>
void add_line(std::string& text, fmt::format_string<Values...> format, Values&&... values) {
  fmt::format_to(std::back_inserter(text), format, std::forward<Values>(values)...);
  text += '\n';
}

}  // namespace mpimux::generator
