// Emits the large-count functions whose only wide arguments are counts of a datatype. Each goes to its plain
// twin: at once if the counts fit, else by the helpers of src/emulate/large_counts/scalars.cpp.
#include <algorithm>
#include <utility>

#include "generator/emitters.hpp"
#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

bool is_wide(const Parameter& parameter) { return parameter.kind->type != parameter.kind->large_type; }

bool is_reduction(const Function& function) {
  return function.find("op") != nullptr && function.find("win") == nullptr;
}

bool has_only_counted_data(const Function& function) {
  if (!function.large || function.section == "Datatypes" ||
      (is_reduction(function) && function.find("count") == nullptr))
    return false;
  const auto& all = function.parameters;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (is_wide(all[i]) && !(all[i].by_value() && i + 1 < all.size() && all[i + 1].kind->name == "Datatype"))
      return false;
  }
  return std::any_of(all.begin(), all.end(), is_wide);
}

std::string with_datatypes(const Function& function) {
  std::string text;
  std::string pending;
  const std::string arguments = join(function.parameters, [&](const Parameter& each) {
    if (is_wide(each)) return (pending = each.name) + "_.count";
    if (pending.empty()) return each.name;
    add_line(text, "    const Narrowed {0}_({0}, {1});", pending, each.name);
    return std::exchange(pending, "") + "_.type";
  });
  return text + fmt::format("    return with_emulation.{}({});\n", function.row, arguments);
}

// Predefined operators take only predefined datatypes.
std::string in_pieces(const Function& function) {
  const std::string arguments = join(function.parameters, [](const Parameter& each) {
    return each.kind->name == "InPlaceBuffer" ? "advanced(" + each.name + ", place)"
           : is_wide(each)                    ? "piece"
           : each.name == "request"           ? "part"
                                              : each.name;
  });
  const bool has_request = function.find("request") != nullptr;
  return fmt::format(
      "    reduce_in_pieces(count, datatype, [&](MPI_Aint place, int piece, MPI_Request*{}) {{ return "
      "with_emulation.{}({}); }}{});\n",
      has_request ? " part" : "", function.row, arguments,
      has_request ? fmt::format(", comm, request, {}", function.persistent) : "");
}

}  // namespace

std::string narrowing_functions(const Model& model) {
  std::string text;
  std::string installation;
  for (const auto& function : model.functions) {
    if (!has_only_counted_data(function)) continue;
    add_line(text, "[[gnu::cold, gnu::noinline]] int {}_large({}) {{\n  return guarded([&] {{\n{}  }});\n}}",
             function.name, function.signature(),
             is_reduction(function) ? in_pieces(function) : with_datatypes(function));
    add_line(
        text,
        "int {0}({1}) {{\n  if (!({2})) [[unlikely]] return {0}_large({3});\n  return "
        "with_emulation.{4}({5});\n}}",
        function.name, function.signature(),
        join(
            function.parameters,
            [](const Parameter& each) { return is_wide(each) ? "fits(" + each.name + ")" : ""; }, " && "),
        function.arguments(), function.row, join(function.parameters, [](const Parameter& each) {
          return is_wide(each) ? "static_cast<int>(" + each.name + ")" : each.name;
        }));
    add_line(installation, "  if_lacking(with_emulation.{0}, {0});", function.name);
  }
  return text + "void supply_generated() {\n" + installation + "}\n";
}

}  // namespace mpimux::generator
