// Reads and applies suppressions.
#include "wrappers/check/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "wrappers/check/places.hpp"

namespace mpimux::check {
namespace {

using loader::concat;

struct Suppression {
  std::optional<Kind> kind;  // none stands for all
  std::string pattern;
};

std::vector<Suppression>& suppressions() {
  static auto& all = *new std::vector<Suppression>;
  return all;
}

std::optional<Kind> kind_named(const std::string& word, const std::string& where) {
  std::string name = loader::lower_case(word);
  std::ranges::replace(name, '_', '-');
  if (name == "*") return std::nullopt;
  std::string known;
  for (auto kind = Kind{}; kind != Kind::count; kind = static_cast<Kind>(static_cast<int>(kind) + 1)) {
    if (name_of(kind) == name) return kind;
    known += concat(name_of(kind), ", ");
  }
  loader::fail(
      concat(where, "\"", word, "\" is no kind of finding. The kinds are ", known, "and * for all."));
}

// The file with and without its folder; and of "solve(int) (solver.cpp:42)" the function, with and without
// its parameters, and the source, with and without its line.
std::vector<std::string> names_for(const Place& place) {
  const std::string& name = name_of(place);
  const std::size_t bracket = name.rfind(" (");
  const bool has_function = bracket != std::string::npos && name.ends_with(')');
  const std::string function = has_function ? name.substr(0, bracket) : "";
  const std::string line = has_function ? name.substr(bracket + 2, name.size() - bracket - 3) : name;
  return {place.file, loader::name_in(place.file),    function, function.substr(0, function.find('(')),
          line,       line.substr(0, line.rfind(':'))};
}

}  // namespace

void read_suppressions() {
  constexpr std::size_t most_bytes = 1 << 20;
  const auto file = loader::setting(loader::variable::suppressions);
  if (file.empty()) return;
  const auto text = loader::read_text(file.value, most_bytes);
  if (!text) loader::fail(concat("cannot read ", file.quoted(), ": ", std::strerror(errno), "."));
  for (int number = 1; const std::string_view whole : loader::lines_of(*text)) {
    const std::string where = concat("in ", file.quoted(), ", line ", std::to_string(number++), ": ");
    const std::string line = loader::clean(whole.substr(0, whole.find('#')));
    if (line.empty()) continue;
    const std::size_t gap = std::min(line.find_first_of(" \t"), line.size());
    const auto kind = kind_named(line.substr(0, gap), where);
    if (gap == line.size())
      loader::fail(concat(where, "name a library, function or source file too, as in \"leak libhdf5*\"."));
    suppressions().push_back({kind, loader::clean(line.substr(gap))});
  }
}

bool is_suppressed(const Finding& finding) {
  // The job would only hang or end without a word.
  if (finding.kind == Kind::deadlock || finding.kind == Kind::fatal) return false;
  for (const auto& [kind, pattern] : suppressions()) {
    if (kind.value_or(finding.kind) != finding.kind) continue;
    for (const Finding::Call& call : finding.calls) {
      for (const std::string& name : names_for(*call.place)) {
        if (fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0) return true;
      }
    }
  }
  return false;
}

}  // namespace mpimux::check
