// Emits the functions of the wrapper `check`: checks by the kinds of parameters, around a row of
// operations.def.
#include <algorithm>
#include <regex>
#include <set>

#include "generator/emitters.hpp"
#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

struct Statements {
  std::string before, after;
};

// The standard lets any thread call most of these, at any time.
bool is_for_any_thread(const Function& function) {
  static const std::set<std::string> sections{"Errors", "Info objects", "Tool information"};
  return sections.contains(function.section) ||
         (function.section.starts_with("Start-up") && function.checks_before.empty());
}

bool is_named_by_row(const Function& function, const Parameter& parameter) {
  return std::regex_search(function.checks_before, std::regex("\\b" + parameter.name + "\\b"));
}

void add_handle(const Function& function, const Parameter& parameter, Statements& statements) {
  const std::string& name = parameter.name;
  const bool is_named = is_named_by_row(function, parameter);
  if (parameter.kind->name == "Request") {
    if (parameter.direction == Direction::out)
      add_line(statements.before, "  call.makes({}, {});", name, function.persistent);
  } else if (parameter.direction == Direction::in) {
    if (!is_named) add_line(statements.before, "  call.uses({0}, \"{0}\");", name);
  } else if (parameter.direction == Direction::inout) {
    add_line(statements.before, "  const auto old_{0} = call.may_free({0}, \"{0}\");", name);
    add_line(statements.after, "  call.freed(old_{0}, *{0});", name);
  } else if (parameter.kind->name != "Message") {  // which a probe may leave unset
    add_line(statements.after, "  call.made({});", name);
  }
}

Statements by_kinds(const Function& function) {
  Statements statements;
  // Its results may be null or unset, and its handles are hardly the program's.
  const bool is_of_tools = function.section == "Tool information";
  for (const Parameter& parameter : function.parameters) {
    if (parameter.length || !parameter.kind->scalar()) continue;
    const bool is_handle = parameter.kind->family == Family::handle;
    if (is_of_tools) {
      if (is_handle && parameter.direction == Direction::out)
        add_line(statements.after, "  if ({0} != nullptr) forget_object(*{0});", parameter.name);
      continue;
    }
    if (parameter.direction == Direction::out)
      add_line(statements.before, "  call.writes({0}, \"{0}\");", parameter.name);
    if (is_handle) add_handle(function, parameter, statements);
    if (parameter.kind->name == "Count" && parameter.by_value() && !is_named_by_row(function, parameter))
      add_line(statements.before, "  call.counts({0}, \"{0}\");", parameter.name);
  }
  return statements;
}

}  // namespace

std::string checked_functions(const Model& model) {
  std::string text;
  for (const auto& function : model.functions) {
    const bool has_row = !function.checks_before.empty() || !function.checks_after.empty();
    const bool has_handle = std::ranges::any_of(
        function.parameters, [](auto& each) { return each.kind->family == Family::handle; });
    if ((!has_row && !has_handle) || function.result->type != "int" ||
        function.section == "Handles as integers")
      continue;
    const auto [before, after] = by_kinds(function);
    add_line(text, "int MPI_{}({}) {{", function.name, function.signature());
    add_line(text, "  Call call(Function::{}, Call::Sort::{}, MPIMUX_CALLER);", function.name,
             is_for_any_thread(function)      ? "from_any_thread"
             : function.checks_before.empty() ? "local"
                                              : "communicates");
    add_line(text, "{}  {};", before, function.checks_before);
    if (const Parameter* status = function.find("status");
        status != nullptr && status->kind->name == "Status" && status->direction == Direction::out)
      add_line(text, "  call.fills(status);");
    add_line(text, "  const int code = call.forward([&] {{ return PMPI_{}({}); }});", function.name,
             function.arguments());
    add_line(text, "  if (code != MPI_SUCCESS) return code;\n{}  {};\n  return code;\n}}", after,
             function.checks_after);
  }
  return text;
}

}  // namespace mpimux::generator
