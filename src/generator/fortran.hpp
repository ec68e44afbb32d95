// What the Fortran emitters share.
#pragma once

#include <algorithm>

#include "generator/model.hpp"

namespace mpimux::generator {

inline bool has_fortran_binding(const Function& function) {
  return function.section != "Tool information" && function.section != "Handles as integers";
}

inline std::vector<Parameter> fortran_parameters(const Function& function) {
  auto parameters = function.parameters;
  std::erase_if(parameters, [](const Parameter& each) { return !each.kind->fortran; });
  return parameters;
}

// A function with variable arguments in C has no error argument in Fortran.
inline bool has_ierror(const Function& function) {
  return function.result->name == "ErrorCode" &&
         std::none_of(function.parameters.begin(), function.parameters.end(),
                      [](auto& each) { return each.kind->family == Family::rest; });
}

// Such a function gets descriptors in mpi_f08.
inline bool has_choice_buffer(const Function& function) {
  return std::any_of(function.parameters.begin(), function.parameters.end(), [](auto& each) {
    return each.kind->fortran && each.kind->fortran->f08_type == "choice";
  });
}

}  // namespace mpimux::generator
