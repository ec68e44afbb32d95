// Emits the C++ functions that Fortran calls. Each names a converter for each parameter; what the
// converters and the macros do is in src/fronts/fortran.
#include <regex>

#include "generator/emitters.hpp"
#include "generator/fortran.hpp"
#include "generator/text.hpp"

namespace mpimux::generator {
namespace {

// mpif.h and `use mpi`; mpi_f08 with plain addresses; mpi_f08 with descriptors.
enum class Form { plain, f08, described };

bool is_text(const Parameter& parameter) { return parameter.kind->fortran->type.starts_with("character"); }

std::string number(const Function& function, const Parameter& parameter) {
  if (parameter.by_value())
    return fmt::format("*static_cast<const {}*>({})", function.type_of(parameter), parameter.name);
  return fmt::format("static_cast<{}>({})", function.type_of(parameter), parameter.name);
}

// Lengths and contexts are written against the standard ABI in C.
std::string in_standard_terms(const Function& function, const std::string& expression, Form form) {
  static const std::regex word(R"(\w+|\W)");
  std::string text;
  for (std::sregex_iterator token(expression.begin(), expression.end(), word), end; token != end; ++token) {
    const Parameter* parameter = function.find(token->str());
    if (parameter == nullptr) {
      text += token->str();
    } else if (parameter->kind->fortran->f08_type == "choice") {
      text += fmt::format("standard_buffer<{}>({})", form == Form::described, parameter->name);
    } else if (parameter->kind->converted() && parameter->by_value()) {
      text += fmt::format("standard<kind::{}>({})", parameter->kind->name, parameter->name);
    } else {
      text += parameter->kind->family == Family::handle ? parameter->name : number(function, *parameter);
    }
  }
  return text;
}

// The adapter in a shortcut takes these as Fortran has them.
bool is_left_to_adapter(const Parameter& parameter) {
  const std::string& converter = parameter.kind->fortran->converter;
  return converter == "Handle*" || converter == "RequestAddress" || converter == "Procedure";
}

// Without handles there is nothing to gain, and the relay of a Callback takes the standard's.
bool has_shortcut(const Function& function) {
  const auto parameters = fortran_parameters(function);
  return function.special_case.empty() && function.result->name == "ErrorCode" &&
         std::any_of(parameters.begin(), parameters.end(), is_left_to_adapter) &&
         std::none_of(parameters.begin(), parameters.end(),
                      [](const Parameter& each) { return each.kind->fortran->converter == "Callback"; });
}

std::string slot_of(const Function& function, Form form) {
  return fmt::format("{}[Function::{}]", form == Form::plain ? "plain" : "f08", function.name);
}

class Body {
 public:
  Body(const Function& function, Form form)
      : function_(function), form_(form), parameters_(fortran_parameters(function)) {}

  std::string define(const std::string& symbol) {
    const std::string head =
        has_shortcut(function_)
            ? fmt::format("MPIMUX_SWITCHED_ENTRY({}, {}, ({}), ({}))", symbol, slot_of(function_, form_),
                          signature(), names())
            : fmt::format("MPIMUX_ENTRY {} MPIMUX_F({})({})", gives_code() ? "void" : function_.result->type,
                          symbol, signature());
    const std::string body =
        statements(fmt::format("call<{}>(MPIMUX_C({}){}", function_.result->type, function_.name,
                               function_.parameters.empty() ? "" : ", "));
    return fmt::format("{} {{\n{}}}\n", head, body);
  }

  std::string define_shortcut(const std::string& symbol) {
    is_shortcut_ = true;
    std::string text;
    add_line(text, "void general_{}({});", symbol, signature());
    add_line(text, "template <class Link>\n[[gnu::flatten]] void shortcut_{}({}) {{", symbol, signature());
    std::string is_rare = fmt::format("is_interposed(Function::{0}, MPI_{0})", function_.name);
    for (const auto& parameter : parameters_) {
      if (is_section(parameter))
        is_rare += fmt::format(" || !is_contiguous(at<Descriptor>({}))", parameter.name);
    }
    add_line(text, "  if ({}) [[unlikely]] return detour(general_{}, {});", is_rare, symbol, names());
    return text + statements(fmt::format("call_adapter<translate::{}<Link>>(", function_.name)) + "}\n";
  }

 private:
  [[nodiscard]] bool gives_code() const { return function_.result->name == "ErrorCode"; }

  // `call` lacks its arguments and the closing bracket.
  std::string statements(std::string call) {
    call += join(function_.parameters, [&](const Parameter& each) -> std::string {
      if (each.kind->family == Family::rest) return {};
      return each.kind->fortran ? argument(each) : "std::intptr_t{0}";
    });
    if (!gives_code()) return fmt::format("{}  return {});\n", declarations_, call);
    // Last parameter first: what has to outlive the call needs the converted request.
    std::reverse(converters_.begin(), converters_.end());
    return fmt::format("{}  finish<{}>({}, [&] {{ return {}); }}{}{});\n", declarations_, is_shortcut_,
                       has_ierror(function_) ? "ierror" : "nullptr", call, converters_.empty() ? "" : ", ",
                       fmt::join(converters_, ", "));
  }

  [[nodiscard]] std::string names() const {
    std::string text = join(parameters_, [](const Parameter& each) { return each.name; }) + ", ierror";
    for (const auto& parameter : parameters_) {
      if (is_text(parameter) && form_ != Form::described) text += ", " + parameter.name + "_length";
    }
    return text;
  }

  [[nodiscard]] std::string signature() const {
    std::string text = join(parameters_, [](const Parameter& each) { return "void* " + each.name; });
    if (has_ierror(function_)) text += text.empty() ? "int* ierror" : ", int* ierror";
    for (const auto& parameter : parameters_) {
      if (is_text(parameter))
        text += form_ == Form::described ? " MPIMUX_LENGTH(" + parameter.name + ")"
                                         : ", std::size_t " + parameter.name + "_length";
    }
    return text;
  }

  [[nodiscard]] bool is_section(const Parameter& parameter) const {
    return form_ == Form::described && parameter.kind->fortran->converter.ends_with("Section");
  }

  std::string argument(const Parameter& parameter) {
    const Kind& kind = *parameter.kind;
    if (is_shortcut_ && is_left_to_adapter(parameter)) {
      if (parameter.length || kind.family == Family::callback) return parameter.name;
      return fmt::format("{}({})", parameter.by_value() ? "at" : "present", parameter.name);
    }
    std::string type = kind.fortran->converter;
    if (type == "-") return parameter.by_value() ? number(function_, parameter) : parameter.name;
    std::string arguments = parameter.name;
    if (is_text(parameter))
      arguments = form_ == Form::described ? "MPIMUX_TEXT(" + parameter.name + ")"
                                           : fmt::format("Text{{{0}, {0}_length}}", parameter.name);
    if (type.ends_with('*')) {
      type.pop_back();
      type += parameter.direction == Direction::in    ? "In"
              : parameter.direction == Direction::out ? "Out"
                                                      : "InOut";
      if (parameter.length && !is_text(parameter)) type += parameter.async ? "RequestArray" : "Array";
    }
    const bool one_changes = parameter.context.starts_with("only(");
    if (one_changes) type = "HandleOneOfArray";
    if (kind.family == Family::handle || kind.family == Family::callback) type += "<kind::" + kind.name + ">";
    if (kind.fortran->f08_type == "choice") return declare(choice(parameter, type), parameter.name);
    if (kind.fortran->type != kind.fortran->f08_type && kind.fortran->type == "choice")
      type += form_ == Form::plain ? "<false>" : "<true>";
    if (parameter.length) arguments += ", " + in_standard_terms(function_, *parameter.length, form_);
    if (one_changes) arguments += ", " + parameter.context.substr(4);
    // The other contexts of request and status arrays serve only the adapters.
    if (!parameter.context.empty() && kind.name != "Request" && kind.name != "Status")
      arguments += ", " + in_standard_terms(function_, parameter.context, form_);
    if (type.starts_with("HandleInRequestArray")) arguments += fmt::format(", {}", function_.persistent);
    return declare(fmt::format("{} {}_({})", type, parameter.name, arguments), parameter.name);
  }

  // A shortcut has left every section that is not contiguous to the general function.
  std::string choice(const Parameter& parameter, const std::string& type) {
    if (form_ != Form::described) return fmt::format("Address {0}_({0})", parameter.name);
    if (is_shortcut_ || !is_section(parameter))
      return fmt::format("Address {0}_(base_of({0}))", parameter.name);
    std::string arguments =
        fmt::format("{}, Use::{}", parameter.name, parameter.direction == Direction::in ? "read" : "written");
    if (type != "Section") return fmt::format("{} {}_({})", type, parameter.name, arguments);
    const bool has_request = parameter.async && function_.find("request") != nullptr;
    arguments += fmt::format(", Duration{{{}, {}, {}}}", parameter.async, has_request ? "request" : "nullptr",
                             function_.persistent);
    const auto* const next = &parameter + 1;
    const auto* const end = function_.parameters.data() + function_.parameters.size();
    if (parameter.kind->name == "Buffer" && end - next >= 2 && next[0].kind->name == "Count" &&
        next[1].kind->name == "Datatype")
      arguments +=
          fmt::format(", {}, {}, Width<{}>{{}}", next[0].name, next[1].name, function_.type_of(next[0]));
    return fmt::format("Section {}_({})", parameter.name, arguments);
  }

  std::string declare(const std::string& declaration, const std::string& name) {
    add_line(declarations_, "  {};", declaration);
    converters_.push_back(name + "_");
    return name + "_.get()";
  }

  const Function& function_;
  Form form_;
  bool is_shortcut_ = false;
  std::vector<Parameter> parameters_;
  std::string declarations_;
  std::vector<std::string> converters_;
};

bool differs_in_f08(const Function& function) {
  return std::any_of(function.parameters.begin(), function.parameters.end(), [](auto& each) {
    return each.kind->fortran && each.kind->fortran->type == "choice" &&
           each.kind->fortran->f08_type != "choice";
  });
}

// The form that mpi_f08 needs besides the plain one, if any.
std::optional<Form> f08_form(const Function& function) {
  if (has_choice_buffer(function)) return Form::described;
  return function.large || differs_in_f08(function) ? std::optional(Form::f08) : std::nullopt;
}

std::string symbol_of(const Function& function, Form form) {
  return in_case(function.name, false) + (form == Form::plain ? "_" : form == Form::f08 ? "_f08_" : "_f08ts");
}

template <class Visit>
void for_each_shortcut(const Model& model, Visit visit) {
  for (const auto& function : model.functions) {
    if (!has_fortran_binding(function) || !has_shortcut(function)) continue;
    if (!function.large) visit(function, Form::plain);
    if (const auto form = f08_form(function)) visit(function, *form);
  }
}

}  // namespace

std::string fortran_glue(const Model& model) {
  std::string text;
  for (const auto& function : model.functions) {
    if (!has_fortran_binding(function)) continue;
    const std::string name = in_case(function.name, false);
    const std::string row = in_case(function.row, false);
    const char* const large = function.large ? "large_" : "";
    if (!function.large) {
      text += Body(function, Form::plain).define(symbol_of(function, Form::plain));
      add_line(text, "MPIMUX_MANGLINGS({}, {})", name, in_case(name, true));
    }
    const auto form = f08_form(function);
    if (form == Form::described) {
      text += "#ifdef MPIMUX_DESCRIBED\n" +
              Body(function, *form).define("MPIMUX_DESCRIBED(" + symbol_of(function, *form) + ")");
      add_line(text, "MPIMUX_OLD_NAME({}_f08ts_{}, {}_f08ts_)\n#endif", row, large, name);
      if (!function.large) add_line(text, "MPIMUX_ALIAS({0}_f08_, {0}_)", name);
    } else {
      text += form ? Body(function, *form).define(symbol_of(function, *form))
                   : fmt::format("MPIMUX_ALIAS({0}_f08_, {0}_)\n", name);
      add_line(text, "MPIMUX_OLD_NAME({}_f08_{}, {}_f08_)", row, large, name);
    }
  }
  text += "#ifdef MPIMUX_HAS_SLOTS\nvoid mpimux::fortran::fill_general(Forms& forms) {\n";
  for_each_shortcut(model, [&](const Function& function, Form form) {
    add_line(text, "  forms.{} = address_of(general_{});", slot_of(function, form),
             symbol_of(function, form));
  });
  return text + "}\n#endif\n";
}

std::string fortran_shortcuts(const Model& model) {
  std::string text;
  std::string filling;
  for_each_shortcut(model, [&](const Function& function, Form form) {
    const std::string symbol = symbol_of(function, form);
    text += Body(function, form).define_shortcut(symbol);
    add_line(filling, "  forms.{} = address_of(shortcut_{}<Link>);", slot_of(function, form), symbol);
  });
  return text + "template <class Link>\nvoid fill_generated_shortcuts(Forms& forms) {\n" + filling + "}\n";
}

}  // namespace mpimux::generator
