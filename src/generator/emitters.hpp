// Each emitter returns the text of one generated file.
#pragma once

#include <string>

#include "generator/model.hpp"

namespace mpimux::generator {

std::string public_constants(const Model& model);
std::string public_prototypes(const Model& model);
std::string function_list(const Model& model);
std::string kind_tags(const Model& model);
std::string handle_list(const Model& model);
std::string signature_list(const Model& model);
std::string adapters(const Model& model);
std::string narrowing_functions(const Model& model);
std::string recorded_functions(const Model& model);
std::string checked_functions(const Model& model);

std::string fortran_glue(const Model& model);
std::string fortran_shortcuts(const Model& model);
// Valid in fixed and in free form. With `typed`, handles have the types of mpi_f08.
std::string fortran_constants(const Model& model, bool typed);
// The handle types of mpi_f08, and the procedures behind their == and /=.
std::string fortran_handles(const Model& model);
std::string fortran_comparisons(const Model& model);
std::string fortran_interfaces(const Model& model, bool f08);

}  // namespace mpimux::generator
