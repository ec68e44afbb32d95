// Emits what only restates the tables: the public header's lists, and the same facts for C++.
#include <map>

#include "generator/emitters.hpp"
#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

std::string vendor_value(const std::string& column) {
  const auto at = column.find('@');
  const std::string value = column.substr(0, at);
  std::string since = at == std::string::npos ? "0" : column.substr(at + 1);
  std::erase(since, '.');
  if (value == "-") return "{}";
  static const std::map<char, std::string> forms{
      {'&', "address_of"}, {'*', "stored_in"}, {'!', "result_of"}, {'=', "duplicate_of"}};
  const auto form = forms.find(value[0]);
  if (form == forms.end()) return fmt::format("{{Form::number, {}, nullptr, {}}}", value, since);
  return fmt::format("{{Form::{}, 0, \"{}\", {}}}", form->second, value.substr(1), since);
}

}  // namespace

std::string public_constants(const Model& model) {
  std::string text;
  for (const auto& kind : model.kinds) {
    const auto& type = kind.written_type.empty() ? kind.type : kind.written_type;
    for (const auto& constant : kind.constants) {
      if (constant.is_extension) continue;
      // Plain integers stay usable in #if.
      if (type != "int") {
        add_line(text, "#define MPI_{} (({}){})", constant.name, type, constant.standard);
      } else if (constant.standard[0] == '-') {
        add_line(text, "#define MPI_{} ({})", constant.name, constant.standard);
      } else {
        add_line(text, "#define MPI_{} {}", constant.name, constant.standard);
      }
    }
  }
  return text;
}

std::string public_prototypes(const Model& model) {
  std::string text;
  for (const char* prefix : {"MPI", "PMPI"}) {
    for (const auto& function : model.functions) {
      add_line(text, "MPIMUX_PUBLIC {} {}_{}({});", function.result->type, prefix, function.name,
               function.signature());
    }
  }
  return text;
}

std::string function_list(const Model& model) {
  std::string text;
  for (const auto& function : model.functions) add_line(text, "MPIMUX_FUNCTION({})", function.name);
  return text;
}

std::string kind_tags(const Model& model) {
  std::string text;
  for (const auto& kind : model.kinds) {
    if (!kind.converted() && kind.constants.empty()) continue;
    add_line(text, "struct {} {{\n  using Type = {};\n  static constexpr Family family = Family::{};",
             kind.name, kind.type, kind.family_name);
    add_line(text, "  static constexpr std::array<Constant, {}> constants{{{{", kind.constants.size());
    for (const auto& constant : kind.constants) {
      add_line(text, "    {{\"MPI_{}\", {}, {}, {}, {}, {}, {}}},", constant.name, constant.standard,
               vendor_value(constant.mpich), vendor_value(constant.simgrid), vendor_value(constant.openmpi),
               constant.openmpi_fortran, constant.is_extension);
    }
    text += "  }};\n};\n";
  }
  add_line(text, "using WithConstants = List<{}>;",
           join(model.kinds, [](const Kind& kind) { return kind.constants.empty() ? "" : kind.name; }));
  return text;
}

std::string handle_list(const Model& model) {
  std::string text;
  for (const auto& kind : model.kinds) {
    if (kind.family != Family::handle) continue;
    add_line(text, "MPIMUX_KIND({})", in_case(kind.name, false));
    for (const auto& constant : kind.constants) {
      const auto name = in_case(constant.name, false);
      const auto bare = [](const std::string& column) { return column.substr(0, column.find('@')); };
      if (constant.mpich != "-") add_line(text, "MPIMUX_MPICH_HANDLE({}, {})", name, bare(constant.mpich));
      if (constant.openmpi != "-")
        add_line(text, "MPIMUX_OPENMPI_HANDLE({}, {}, {}, {})", kind.name, name,
                 bare(constant.openmpi).substr(1), constant.openmpi_fortran);
    }
  }
  return text;
}

std::string signature_list(const Model& model) {
  std::string text;
  for (const auto& function : model.functions) {
    add_line(text,
             "#define MPIMUX_RESULT_KIND {}\nMPIMUX_SIGNATURE({}, {}, ({}), ({}))\n#undef MPIMUX_RESULT_KIND",
             function.result->converted() ? function.result->name : "Int", function.result->type,
             function.name, function.signature(), function.arguments());
  }
  return text;
}

}  // namespace mpimux::generator
