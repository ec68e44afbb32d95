// Emits the functions of the built-in wrappers. Each names a watcher; what they do is in src/wrappers.
#include <regex>
#include <set>

#include "generator/emitters.hpp"
#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

const Parameter* find_scalar(const Function& function, const std::string& kind, Direction direction) {
  for (const auto& parameter : function.parameters) {
    if (parameter.kind->name == kind && parameter.direction == direction && !parameter.length)
      return &parameter;
  }
  return nullptr;
}

// The row says what moves; the parameters say when.
std::string watcher(const Function& function) {
  std::string traffic =
      std::regex_replace(function.traffic, std::regex(R"(\{(.*?)\})"), "[&] { return $1; }");
  if (traffic.starts_with("= ")) return traffic.substr(2);
  const auto* comm = find_scalar(function, "Comm", Direction::in);
  if (traffic.empty() && comm != nullptr && function.result->name == "ErrorCode")
    traffic = "use(" + comm->name + ")";
  const std::string rest = traffic.empty() ? "" : ", " + traffic;
  if (const auto* request = find_scalar(function, "Request", Direction::out)) {
    return (function.persistent ? "at_each_start(" : "later(") + request->name + rest + ")";
  }
  if (const auto* made = find_scalar(function, "Comm", Direction::out))
    return "makes(" + made->name + rest + ")";
  if (const auto* status = find_scalar(function, "Status", Direction::out);
      status != nullptr && !traffic.empty()) {
    return "into(" + status->name + ", spare" + rest + ")";
  }
  return "now(" + traffic + ")";
}

// A call that tests for progress says in a flag or a count whether it has found any.
std::string opening(const Function& function) {
  static const std::set<std::string> sections{"Point-to-point", "Partitioned communication",
                                              "Requests and statuses", "One-sided communication"};
  for (const char* name : {"flag", "outcount"}) {
    const Parameter* result = function.find(name);
    if (result != nullptr && result->direction == Direction::out && sections.contains(function.section))
      return fmt::format("poll({}, ", name);
  }
  return "run(";
}

}  // namespace

std::string recorded_functions(const Model& model) {
  std::string text;
  for (const auto& function : model.functions) {
    std::string made = watcher(function);
    made.insert(made.find('(') + 1,
                made.ends_with("()") && made.find('(') == made.size() - 2 ? "call" : "call, ");
    const bool gives_code = function.result->name == "ErrorCode";
    add_line(text, "[[gnu::flatten]] {} MPI_{}({}) {{", function.result->type, function.name,
             function.signature());
    add_line(text, "  [[maybe_unused]] MPI_Status spare;\n  Call call(Function::{}, MPIMUX_CALLER);",
             function.name);
    add_line(text, "  return call.{}{}, [&] {{ return {}{{PMPI_{}({})}}; }});\n}}", opening(function), made,
             gives_code ? "int" : "Answer<" + function.result->type + ">", function.name,
             function.arguments());
  }
  return text;
}

}  // namespace mpimux::generator
