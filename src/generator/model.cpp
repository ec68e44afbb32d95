// Reads the tables.
#include "generator/model.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

struct Row {
  std::string section, text;
};

std::vector<Row> read_rows(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::vector<Row> rows;
  std::string section;
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line[0] == '#') continue;
    if (line[0] == '[') {
      section = line.substr(1, line.size() - 2);
    } else if (line[0] == ' ' && !rows.empty()) {
      rows.back().text += line;
    } else {
      rows.push_back({section, line});
    }
  }
  return rows;
}

std::smatch parse(const std::string& text, const std::regex& pattern) {
  std::smatch match;
  if (!std::regex_match(text, match, pattern)) throw std::runtime_error("cannot parse \"" + text + '"');
  return match;
}

Kind parse_kind(const std::string& row) {
  static const std::regex pattern(R"((\w+) +(\w+) +([^/|]+?)(?: / ([^|]+?))?(?: \| (.+))?)");
  static const std::map<std::string, Family> families{
      {"number", Family::number},     {"address", Family::address}, {"constant", Family::constant},
      {"handle", Family::handle},     {"record", Family::record},   {"pointer", Family::pointer},
      {"callback", Family::callback}, {"rest", Family::rest}};
  const auto match = parse(row, pattern);
  return {match[1], match[2], families.at(match[2]), match[3], match[match[4].matched ? 4 : 3], match[5],
          {},       {}};
}

std::vector<std::string> split_at_outer_commas(const std::string& list) {
  std::vector<std::string> items;
  int depth = 0;
  for (const char letter : list) {
    if (items.empty()) items.emplace_back();
    if (letter == '(') ++depth;
    if (letter == ')') --depth;
    if (letter == ',' && depth == 0) {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

Parameter parse_parameter(const Model& model, const std::string& text) {
  static const std::regex pattern(
      R"( *(\+c )?(\w+): (out |inout )?(async )?(\w+)(?:\[(.+)\])?(?:\((.+)\))? *)");
  const auto match = parse(text, pattern);
  Parameter parameter{.name = match[2],
                      .kind = &model.kind(match[5]),
                      .async = match[4].matched,
                      .large_only = match[1].matched,
                      .length = {},
                      .context = match[7]};
  if (match[3].matched) parameter.direction = match[3] == "out " ? Direction::out : Direction::inout;
  if (match[6].matched) parameter.length = match[6];
  return parameter;
}

void add_functions(Model& model, const std::string& section, const std::string& row) {
  static const std::regex pattern(R"((\w+)( \+c)?(?: -> (\w+))? *([^=]*?)(?: *= (.+))?)");
  const auto match = parse(row, pattern);
  Function function{.name = match[1],
                    .row = match[1],
                    .section = section,
                    .has_twin = match[2].matched,
                    .result = &model.kind(match[3].matched ? match[3].str() : "ErrorCode"),
                    .parameters = {},
                    .special_case = match[5],
                    .traffic = {}};
  for (const auto& text : split_at_outer_commas(match[4])) {
    function.parameters.push_back(parse_parameter(model, text));
  }
  if (function.has_twin) {
    auto& twin = model.functions.emplace_back(function);
    twin.name += "_c";
    twin.large = true;
  }
  std::erase_if(function.parameters, [](const Parameter& parameter) { return parameter.large_only; });
  model.functions.push_back(function);
}

// For a row "Name Name: text". `apply` also gets whether the name has a * before it.
template <class Apply>
void for_each_named(Model& model, const std::string& row, Apply apply) {
  const auto colon = row.find(':');
  std::istringstream names(row.substr(0, colon));
  for (std::string name; names >> name;) {
    const bool has_star = name[0] == '*';
    int found = 0;
    for (auto& function : model.functions) {
      if (function.row != name.substr(has_star ? 1 : 0)) continue;
      apply(function, row.substr(row.find_first_not_of(' ', colon + 1)), has_star);
      ++found;
    }
    if (found == 0) throw std::runtime_error("a table names an unknown function, " + name);
  }
}

void add_traffic(Function& function, const std::string& text, bool persistent) {
  function.traffic = text;
  function.persistent = persistent;
}

void add_checks(Function& function, const std::string& text, bool /*has_star*/) {
  const auto arrow = text.find("=> ");
  function.checks_before = text.substr(0, arrow);
  if (arrow != std::string::npos) function.checks_after = text.substr(arrow + 3);
}

template <class Kinds>
auto& find_kind(Kinds& kinds, const std::string& name) {
  const auto found = std::find_if(kinds.begin(), kinds.end(), [&](auto& kind) { return kind.name == name; });
  if (found == kinds.end()) throw std::runtime_error("kinds.def has no kind " + name);
  return *found;
}

}  // namespace

Model::Model(const std::filesystem::path& source_root) {
  for (const auto& row : read_rows(source_root / "dispatch/kinds.def")) kinds.push_back(parse_kind(row.text));
  for (const auto& row : read_rows(source_root / "src/abi/constants.def")) {
    Constant constant;
    std::istringstream columns(row.text);
    if (!(columns >> constant.name >> constant.standard >> constant.mpich >> constant.simgrid >>
          constant.openmpi)) {
      throw std::runtime_error("a constant needs five columns: " + row.text);
    }
    constant.is_extension = constant.name.starts_with('+');
    if (constant.is_extension) constant.name.erase(0, 1);
    if (int handle = 0; columns >> handle) constant.openmpi_fortran = handle;
    find_kind(kinds, row.section).constants.push_back(constant);
  }
  for (const auto& row : read_rows(source_root / "dispatch/functions.def"))
    add_functions(*this, row.section, row.text);
  for (const auto& row : read_rows(source_root / "src/fronts/fortran/kinds.def")) {
    static const std::regex pattern(R"((\w+) +(\S+) +(.+?)(?: +\| (.+))?)");
    const auto match = parse(row.text, pattern);
    find_kind(kinds, match[1]).fortran = {match[2], match[3], match[match[4].matched ? 4 : 3]};
  }
  for (const auto& row : read_rows(source_root / "src/wrappers/traffic.def"))
    for_each_named(*this, row.text, add_traffic);
  for (const auto& row : read_rows(source_root / "src/wrappers/check/operations.def"))
    for_each_named(*this, row.text, add_checks);
  std::sort(functions.begin(), functions.end(), [](auto& a, auto& b) { return a.name < b.name; });
}

const Kind& Model::kind(const std::string& name) const { return find_kind(kinds, name); }

const Parameter* Function::find(const std::string& parameter) const {
  const auto found =
      std::find_if(parameters.begin(), parameters.end(), [&](auto& each) { return each.name == parameter; });
  return found == parameters.end() ? nullptr : &*found;
}

std::string Function::type_of(const Parameter& parameter, const std::string& element) const {
  const Kind& kind = *parameter.kind;
  const bool written = parameter.direction != Direction::in;
  std::string type = large ? kind.large_type : kind.type;
  if (written && !kind.written_type.empty()) type = kind.written_type;
  if (!element.empty()) type = element;
  if (!kind.scalar() || parameter.by_value()) return type;
  return (written ? "" : "const ") + type + "*";
}

std::string Function::signature() const {
  if (parameters.empty()) return "void";
  return join(parameters, [&](const Parameter& each) {
    return each.kind->family == Family::rest ? "..." : type_of(each) + " " + each.name;
  });
}

std::string Function::arguments() const {
  return join(parameters,
              [](const Parameter& each) { return each.kind->family == Family::rest ? "" : each.name; });
}

}  // namespace mpimux::generator
