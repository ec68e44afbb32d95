// Emits one adapter template for each function. An adapter only names a converter for each
// parameter; what the converters do is in src/translate.
#include <algorithm>
#include <regex>
#include <set>

#include "generator/emitters.hpp"
#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

std::string caller_type(const Kind& kind) { return "Caller<Link, kind::" + kind.name + ">"; }

std::string declaration(const Function& function, const Parameter& parameter) {
  const Kind& kind = *parameter.kind;
  if (kind.family == Family::rest) return {};
  std::string type = function.type_of(parameter, kind.converted() ? caller_type(kind) : "");
  if (kind.family == Family::record) type += '*';
  return type + " " + parameter.name;
}

bool makes_request(const Parameter& parameter) {
  return parameter.kind->name == "Request" && parameter.direction == Direction::out;
}

bool fills_status(const Parameter& parameter) {
  return parameter.kind->name == "Status" && parameter.direction == Direction::out && !parameter.length;
}

bool is_collectives_operator(const Function& function, const Parameter& parameter) {
  return parameter.kind->name == "Op" && function.find("comm") != nullptr;
}

template <class Predicate>
bool has_parameter(const Function& function, Predicate predicate) {
  return std::any_of(function.parameters.begin(), function.parameters.end(), predicate);
}

std::string converter_name(const Function& function, const Parameter& parameter, const std::string& path) {
  const bool is_operator = is_collectives_operator(function, parameter);
  if (path == "jump" && (is_operator || makes_request(parameter) || fills_status(parameter)))
    return "BeforeJump";
  if (is_operator && has_parameter(function, makes_request)) return "LastingOperator";
  if (parameter.kind->family == Family::callback) return "Callback";
  if (parameter.kind->family == Family::pointer) return "Pointer";
  if (parameter.async && parameter.length) return "RequestArray";
  const std::string name = parameter.direction == Direction::in    ? "In"
                           : parameter.direction == Direction::out ? "Out"
                                                                   : "InOut";
  return parameter.length ? name + "Array" : name;
}

// Lengths and contexts are written against the standard ABI, whatever the caller's is.
std::string in_standard_terms(const Function& function, const std::string& expression) {
  static const std::regex word(R"(\w+|\W)");
  std::string text;
  for (std::sregex_iterator token(expression.begin(), expression.end(), word), end; token != end; ++token) {
    const Parameter* parameter = function.find(token->str());
    const bool converted = parameter != nullptr && parameter->kind->converted() &&
                           (parameter->by_value() || parameter->kind->family == Family::pointer);
    text += converted ? fmt::format("standard<Link, kind::{}>({})", parameter->kind->name, parameter->name)
                      : token->str();
  }
  return text;
}

bool is_status_array(const Parameter& parameter) {
  return parameter.kind->name == "Status" && parameter.length;
}

// Requests, and arrays of statuses, have a converter that serves only the common case.
bool has_quick_path(const Parameter& parameter) {
  if (parameter.kind->name == "Request") return parameter.direction == Direction::inout || parameter.length;
  return is_status_array(parameter);
}

bool is_bounded_text(const Parameter& parameter) {
  return parameter.length && parameter.length->starts_with("MPI_MAX_");
}

bool has_converter(const Parameter& parameter) {
  return parameter.kind->converted() || is_bounded_text(parameter);
}

std::string converter(const Function& function, const Parameter& parameter, const std::string& path) {
  if (is_bounded_text(parameter)) {
    return fmt::format("  BoundedText<Link, row_of(\"{0}\")> {1}_({1}{2});\n", *parameter.length,
                       parameter.name, function.find("resultlen") == nullptr ? "" : ", resultlen");
  }
  std::string arguments = parameter.name;
  if (parameter.length) arguments += ", " + in_standard_terms(function, *parameter.length);
  if (!parameter.context.empty()) arguments += ", " + in_standard_terms(function, parameter.context);
  if (parameter.async && parameter.length) arguments += fmt::format(", {}", function.persistent);
  std::string variant;
  if (has_quick_path(parameter)) {
    const bool as_quick = path == "short_array" && !is_status_array(parameter);
    variant = ", Path::" + (as_quick ? "quick" : path) +
              (parameter.context.empty() ? "" : ", decltype(" + parameter.context + ")");
  }
  return fmt::format("  {}<Link, kind::{}{}> {}_({});\n", converter_name(function, parameter, path),
                     parameter.kind->name, variant, parameter.name, arguments);
}

// Counting takes two calls, and both arrays of a w-collective need the count.
std::string with_peers_counted_once(const std::string& lines) {
  static const std::regex counting(R"(\bpeers\(standard<[^(]*\(\w+\)\))");
  std::smatch first;
  if (!std::regex_search(lines, first, counting)) return lines;
  return fmt::format("  const int peer_count = {};\n{}", first.str(),
                     std::regex_replace(lines, counting, "peer_count"));
}

std::string definition(const Function& function, const std::string& head, const std::string& path,
                       const std::string& if_unready) {
  const auto& parameters = function.parameters;
  std::string text;
  add_line(text, "template <class Link>\n{}({}) {{", head,
           join(parameters, [&](const Parameter& each) { return declaration(function, each); }));
  std::vector<std::string> converters;
  std::string made;
  std::string kept_array;
  for (const auto& parameter : parameters) {
    if (!has_converter(parameter)) continue;
    made += converter(function, parameter, path);
    converters.push_back(parameter.name + "_");
    if (!parameter.async || !parameter.length) continue;
    if (!kept_array.empty()) add_line(made, "  {}.share_request_with({});", converters.back(), kept_array);
    kept_array = converters.back();
  }
  text += with_peers_counted_once(made);
  add_line(text, "  if (!ready({})) [[unlikely]] return {};", fmt::join(converters, ", "), if_unready);
  add_line(text, "  const int code = call<Link, Function::{}>({});", function.name,
           join(parameters, [](const Parameter& each) -> std::string {
             if (each.kind->family == Family::rest) return {};
             return has_converter(each) ? each.name + "_.get()" : each.name;
           }));
  if (path == "jump") return text + "  return code;\n}\n";
  // Last parameter first: an array that has to outlive the call needs the converted request.
  converters.emplace_back("code");
  std::reverse(converters.begin(), converters.end());
  add_line(text, "  return finish<Link>({});\n}}", fmt::join(converters, ", "));
  return text;
}

bool is_called_in_loops(const Function& function) {
  static const std::set<std::string> sections{"Point-to-point",
                                              "Requests and statuses",
                                              "Collectives",
                                              "Neighbourhood collectives",
                                              "One-sided communication",
                                              "Datatypes",
                                              "Groups and communicators",
                                              "Topologies"};
  // A reduction calls its operator in a loop.
  if (function.section == "Operators") return true;
  // The fronts have more to do for these than to convert them.
  const auto is_rare = [](const Parameter& each) {
    return each.kind->family == Family::callback || each.kind->name == "Weights" ||
           each.kind->name == "Info" || is_bounded_text(each) ||
           (each.kind->name == "Datatype" && each.length && each.name.starts_with("array"));
  };
  return sections.contains(function.section) && !function.persistent && !has_parameter(function, is_rare);
}

// An error of a file's request goes to the file's handler, which returns by default.
bool can_jump(const Function& function) {
  const auto needs_return = [](const Parameter& each) {
    const std::string& kind = each.kind->name;
    const bool is_status_given = kind == "Status" && each.direction == Direction::in;
    return has_converter(each) && !makes_request(each) && !fills_status(each) && !is_status_given &&
           kind != "InPlaceBuffer" && (!each.by_value() || kind.starts_with("Request") || kind == "Session");
  };
  // With a status it returns after all, and handing many arguments on would cost more than the jump saves.
  const bool is_worth_it = !has_parameter(function, fills_status) || function.parameters.size() <= 7;
  return is_called_in_loops(function) && !has_parameter(function, needs_return) && is_worth_it;
}

std::string adapter(const Function& function) {
  const auto& parameters = function.parameters;
  const auto comm = std::find_if(parameters.begin(), parameters.end(),
                                 [](auto& each) { return each.kind->name == "Comm" && each.by_value(); });
  const auto refusal = fmt::format("out_of_memory<Link>({})", comm == parameters.end() ? "" : comm->name);
  if (std::none_of(parameters.begin(), parameters.end(), has_quick_path)) {
    return definition(function, (can_jump(function) ? "[[gnu::flatten]] int " : "int ") + function.name,
                      "general", refusal);
  }
  // From the slowest path to the quickest; each hands over to the one before when it is not ready.
  std::string text;
  std::string if_unready = refusal;
  for (const std::string path : {"general", "short_array"}) {
    if (path == "short_array" && std::none_of(parameters.begin(), parameters.end(), is_status_array))
      continue;
    const auto name = fmt::format("{}_{}", function.name, path);
    text += definition(function, "[[gnu::noinline]] int " + name, path, if_unready);
    if_unready = fmt::format("{}<Link>({})", name, function.arguments());
  }
  return text + definition(function, "int " + function.name, "quick", if_unready);
}

// "to_int(Comm)" names special_case::to_int<Link, Function::Comm_toint, kind::Comm>.
std::string special_case_adapter(const Function& function) {
  const auto open = function.special_case.find('(');
  const auto kind =
      open == std::string::npos
          ? ""
          : ", kind::" + function.special_case.substr(open + 1, function.special_case.size() - open - 2);
  return fmt::format("special_case::{}<Link, Function::{}{}>()", function.special_case.substr(0, open),
                     function.name, kind);
}

// Under which the link has nothing to convert on the way back.
std::string condition_of_jump(const Function& function) {
  if (has_parameter(function, makes_request)) return "!Wider<Link, kind::Request>";
  const auto takes_status = [](const Parameter& each) {
    return each.kind->name == "Status" && !fills_status(each);
  };
  return has_parameter(function, takes_status) ? "FromStandard<Link>" : "true";
}

}  // namespace

std::string adapters(const Model& model) {
  std::string text;
  std::string generated;
  std::string special_case;
  std::string fused;
  std::string jumping;
  for (const auto& function : model.functions) {
    if (!function.special_case.empty()) {
      add_line(special_case, "  table[Function::{}] = {};", function.name, special_case_adapter(function));
    } else if (!function.result->converted()) {
      add_line(special_case, "  table[Function::{0}] = Link::callee[Function::{0}];", function.name);
    } else {
      text += adapter(function);
      add_line(generated, "  table[Function::{0}] = address_of({0}<Link>);", function.name);
      if (is_called_in_loops(function))
        add_line(fused, "  table[Function::{0}] = address_of({0}<Link>);", function.name);
      if (!can_jump(function)) continue;
      text += definition(function, "[[gnu::flatten]] int " + function.name + "_jump", "jump",
                         fmt::format("unready_for_jump<{}<Link>>({})", function.name, function.arguments()));
      add_line(jumping, "  if constexpr ({1}) table[Function::{0}] = address_of({0}_jump<Link>);",
               function.name, condition_of_jump(function));
    }
  }
  return text + "template <class Link>\nvoid fill_fused(Table& table) {\n" + fused + "}\n" +
         "template <class Link>\nvoid fill_jumping(Table& table) {\n" + jumping + "}\n" +
         "template <class Link>\nvoid fill_generated(Table& table) {\n" + generated + "}\n" +
         "template <class Link>\nvoid fill_special_case(Table& table) {\n" + special_case + "}\n";
}

}  // namespace mpimux::generator
