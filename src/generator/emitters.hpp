// Each emitter returns the text of one generated file.
#pragma once

#include <string>

#include "generator/model.hpp"

namespace mpimux::generator {

std::string public_constants(const Model& model);
std::string public_prototypes(const Model& model);
std::string function_list(const Model& model);
std::string kind_tags(const Model& model);
std::string missing_functions(const Model& model);
std::string adapters(const Model& model);
std::string recorded_functions(const Model& model);

}  // namespace mpimux::generator
