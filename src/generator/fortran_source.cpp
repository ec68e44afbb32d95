// Emits the Fortran constants and interfaces.
#include <map>
#include <regex>

#include "generator/emitters.hpp"
#include "generator/fortran.hpp"
#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

constexpr std::pair<const char*, const char*> comparisons[] = {{"equal", "=="}, {"unequal", "/="}};

// "integer / integer(MPI_COUNT_KIND)" has the twin's type second.
std::string type_in(const Function& function, const Parameter& parameter, bool f08) {
  const std::string& types = f08 ? parameter.kind->fortran->f08_type : parameter.kind->fortran->type;
  const auto slash = types.find(" / ");
  return slash == std::string::npos ? types
         : function.large           ? types.substr(slash + 3)
                                    : types.substr(0, slash);
}

std::string declaration(const Function& function, const Parameter& parameter, bool f08) {
  const Kind& kind = *parameter.kind;
  const std::string& name = parameter.name;
  std::string type = type_in(function, parameter, f08);
  if (type == "choice" && !f08)
    return fmt::format(
        "  type(*) :: {0}(*)\n  !GCC$ ATTRIBUTES NO_ARG_CHECK :: {0}\n  !DIR$ IGNORE_TKR {0}\n", name);
  std::string shape = parameter.length && !type.starts_with("character") ? "*" : "";
  if (type == "choice") type = "type(*) (..)";
  if (const auto space = type.find(" ("); space != std::string::npos) {
    shape = type.substr(space + 2, type.size() - space - 3) + (shape.empty() ? "" : ", *");
    type.erase(space);
  }
  // Programs pass a scalar for the arrays that a v- or w-collective ignores, and vendors' modules let them.
  const bool is_v_or_w = std::any_of(function.parameters.begin(), function.parameters.end(),
                                     [](auto& each) { return each.length.has_value(); }) &&
                         has_choice_buffer(function);
  if (!f08 && is_v_or_w && (parameter.length || kind.name == "Datatype")) {
    return fmt::format(
        "  {0} :: {1}(*)\n  !GCC$ ATTRIBUTES NO_ARG_CHECK :: {1}\n  !DIR$ IGNORE_TKR (r) {1}\n", type, name);
  }
  const bool is_procedure = kind.family == Family::callback;
  // A sentinel may stand for these, and must not be taken to become undefined.
  const bool no_intent_out =
      !f08 || type == "type(*)" || kind.name == "Status" || kind.name == "Weights" || parameter.length;
  const bool retained = kind.name == "Memory" || kind.name == "BsendBuffer" || kind.name == "Location" ||
                        kind.name == "RequestState";
  if (!is_procedure && parameter.direction == Direction::in && !retained) type += ", intent(in)";
  if (parameter.direction != Direction::in && !no_intent_out)
    type += parameter.direction == Direction::out ? ", intent(out)" : ", intent(inout)";
  if (f08 && parameter.async) type += ", asynchronous";
  return fmt::format("  {} :: {}{}\n", type, name, shape.empty() ? "" : "(" + shape + ")");
}

std::string declarations(const Function& function, bool f08) {
  std::string text;
  for (const auto& parameter : fortran_parameters(function)) text += declaration(function, parameter, f08);
  if (has_ierror(function))
    text += f08 ? "  integer, optional, intent(out) :: ierror\n" : "  integer :: ierror\n";
  return text;
}

std::string procedure(const Function& function, const std::string& name, bool f08) {
  const bool is_function = function.result->name != "ErrorCode";
  const char* sort = is_function ? "function" : "subroutine";
  std::string arguments = join(
      fortran_parameters(function), [](const Parameter& each) { return each.name; }, ", &\n    ");
  if (has_ierror(function)) arguments += arguments.empty() ? "ierror" : ", ierror";
  return fmt::format("{} {}({}){}\n  import\n  implicit none\n{}{}end {}\n", sort, name, arguments,
                     f08 && has_choice_buffer(function) ? " bind(c)" : "", declarations(function, f08),
                     is_function ? fmt::format("  {} :: {}\n", function.result->fortran->type, name) : "",
                     sort);
}

// What a compiler can tell apart. The three wide kinds are one, and procedures do not count.
std::string distinguishing(const Function& function, const std::regex& alike) {
  return std::regex_replace(declarations(function, true), alike, "_");
}

}  // namespace

std::string fortran_constants(const Model& model, bool typed) {
  std::string text;
  for (const auto& kind : model.kinds) {
    if (kind.family == Family::pointer || kind.family == Family::record) continue;
    for (const auto& constant : kind.constants) {
      if (constant.is_extension || constant.name.starts_with("T_") || constant.name.starts_with("F_"))
        continue;
      // A Fortran string has no terminator.
      const long value =
          std::stol(constant.standard, nullptr, 0) - (constant.name.starts_with("MAX_") ? 1 : 0);
      const bool is_typed = typed && kind.family == Family::handle;
      add_line(text, "      {} MPI_{}",
               is_typed                    ? "type(" + kind.type + ")"
               : kind.type == "MPI_Offset" ? "integer(MPI_OFFSET_KIND)"
                                           : "integer",
               constant.name);
      add_line(text, "      parameter (MPI_{} = {})", constant.name,
               is_typed ? fmt::format("{}({})", kind.type, value) : std::to_string(value));
    }
  }
  return text;
}

std::string fortran_handles(const Model& model) {
  std::string text;
  for (const auto& kind : model.kinds) {
    if (kind.family != Family::handle) continue;
    add_line(text, "type, bind(c) :: {}\n  integer(c_int) :: MPI_VAL\nend type", kind.type);
    for (const auto& [name, sign] : comparisons) {
      add_line(text,
               "interface operator({0})\n  module procedure mpimux_{1}_{2}\nend interface\nprivate :: "
               "mpimux_{1}_{2}",
               sign, kind.name, name);
    }
  }
  return text;
}

std::string fortran_comparisons(const Model& model) {
  std::string text;
  for (const auto& kind : model.kinds) {
    for (const auto& [name, sign] : comparisons) {
      if (kind.family != Family::handle) continue;
      add_line(text, "elemental logical function mpimux_{}_{}(a, b) result(answer)", kind.name, name);
      add_line(text, "  type({}), intent(in) :: a, b\n  answer = a%MPI_VAL {} b%MPI_VAL\nend function",
               kind.type, sign);
    }
  }
  return text;
}

std::string fortran_interfaces(const Model& model, bool f08) {
  static const std::regex wide_kinds("MPI_(ADDRESS|COUNT|OFFSET)_KIND");
  static const std::regex wide_kinds_and_procedures(R"(MPI_(ADDRESS|COUNT|OFFSET)_KIND|procedure\(\w+\))");
  std::map<std::string, std::vector<const Function*>> generics;
  for (const auto& function : model.functions) {
    const auto parameters = fortran_parameters(function);
    const bool removed = f08 && std::any_of(parameters.begin(), parameters.end(),
                                            [](auto& each) { return each.kind->fortran->f08_type == "-"; });
    if (!has_fortran_binding(function) || removed || (function.large && !f08)) continue;
    const Function* small = function.large ? generics.at(function.row)[0] : nullptr;
    if (small != nullptr && distinguishing(*small, wide_kinds) == distinguishing(function, wide_kinds))
      continue;
    const bool own_name = small != nullptr && distinguishing(*small, wide_kinds_and_procedures) ==
                                                  distinguishing(function, wide_kinds_and_procedures);
    generics[own_name ? function.name : function.row].push_back(&function);
  }
  std::string text;
  for (const auto& [name, functions] : generics) {
    for (const std::string prefix : {"MPI_", "PMPI_"}) {
      const auto& parameters = functions[0]->parameters;
      const auto address = std::find_if(parameters.begin(), parameters.end(),
                                        [](auto& each) { return each.kind->name == "AddressSlot"; });
      add_line(text, "interface {}", f08 || address != parameters.end() ? prefix + name : "");
      for (const Function* function : functions) {
        text += procedure(*function,
                          prefix + function->name +
                              (!f08                           ? ""
                               : has_choice_buffer(*function) ? "_f08ts"
                                                              : "_f08"),
                          f08);
      }
      // `use mpi` takes a type(c_ptr) for an address too.
      if (!f08 && address != parameters.end()) {
        text += std::regex_replace(procedure(*functions[0], prefix + name + "_cptr", false),
                                   std::regex(R"(integer\(\w+\) :: )" + address->name),
                                   "type(c_ptr) :: " + address->name);
      }
      text += "end interface\n";
    }
  }
  return text;
}

}  // namespace mpimux::generator
