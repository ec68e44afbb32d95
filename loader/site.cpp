// Finds and reads the site's file.
#include "loader/site.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/library.hpp"

namespace mpimux::loader {
namespace {

constexpr std::size_t largest_file = 1 << 20;

// As in a shell, a comment begins a word, and quotes hide it.
std::string_view without_comment(std::string_view line) {
  char quote = '\0';
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (quote == '\0' && line[i] == '#' && (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t'))
      return line.substr(0, i);
    if (line[i] == quote) {
      quote = '\0';
    } else if (quote == '\0' && (line[i] == '"' || line[i] == '\'')) {
      quote = line[i];
    }
  }
  return line;
}

std::optional<Site> read_site(const std::string& path, bool must_exist) {
  if (const auto text = read_text(path, largest_file)) return Site(path, *text);
  if (!must_exist && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  throw Failure("cannot read the site's settings in ",
                must_exist ? Setting{variable::site_file, path}.quoted() : path, ": ", std::strerror(errno),
                ".");
}

Site find_site() {
  if (const Setting named = setting(variable::site_file); !named.empty())
    return named.value == no_site_file ? Site() : *read_site(named.value, true);
  if (auto own = read_site(own_library_folder() + "/" MPIMUX_LIB_TO_ETC "/mpimux.env", false)) return *own;
  return read_site("/etc/mpimux.env", false).value_or(Site());
}

}  // namespace

Site::Site(std::string file, std::string_view text) : path(std::move(file)) {
  int number = 0;
  for (const std::string_view line : lines_of(text))
    read_line(clean(without_comment(line)), concat(path, ", line ", std::to_string(++number)));
}

void Site::read_line(const std::string& line, const std::string& place) {
  if (line.empty()) return;
  const std::size_t equals = line.find('=');
  if (equals == std::string::npos || line.find('\0') != std::string::npos)
    throw Failure("in ", place, ": write NAME=VALUE in plain text, as in env.example.");
  const std::size_t start = line.starts_with("export ") ? std::strlen("export ") : 0;
  const std::string written = clean(std::string_view(line).substr(start, equals - start));
  const auto* name = std::find_if(std::begin(variable::of_a_site), std::end(variable::of_a_site),
                                  [&](const char* each) { return lower_case(each) == lower_case(written); });
  if (name == std::end(variable::of_a_site)) {
    throw Failure("in ", place, ": \"", written, "\" cannot be set here. These can: ",
                  listed(variable::of_a_site, [](const char* each) { return each; }), ".");
  }
  settings_[*name] = {concat(*name, " in ", place), clean(line.substr(equals + 1)), true};
}

std::optional<Setting> Site::find(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() || found->second.empty() ? std::nullopt : std::optional(found->second);
}

const Site& site() {
  static const Site& found = *new Site(find_site());  // never destroyed: MPI may be called from exit handlers
  return found;
}

bool is_for_sites(std::string_view name) {
  return std::find(std::begin(variable::of_a_site), std::end(variable::of_a_site), name) !=
         std::end(variable::of_a_site);
}

// This code lies in the command, in the core or in a built-in wrapper.
std::string own_library_folder() {
  const std::string path = Library::containing(&largest_file)->path();
  if (path.empty()) return resolved(parent_of(resolved("/proc/self/exe")) + "/" MPIMUX_BIN_TO_LIB);
  const std::string folder = parent_of(path);
  // The folder of each front has a link to the core.
  if (parent_of(folder).ends_with("/mpimux/fronts")) return parent_of(parent_of(parent_of(folder)));
  return folder.ends_with("/mpimux/wrappers") ? parent_of(parent_of(folder)) : folder;
}

}  // namespace mpimux::loader
