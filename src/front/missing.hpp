// What a function does when neither the back end nor emulation has it.
#pragma once

#include <string>

#include "dispatch/table.hpp"

namespace mpimux::front {

// Fills each null entry with a function that raises MPI_ERR_UNSUPPORTED_OPERATION.
void fill_missing(Table& table, const std::string& back_end);

}  // namespace mpimux::front
