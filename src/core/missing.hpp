// What a function does when neither the back end nor emulation has it.
#pragma once

#include <string>

namespace mpimux::core {

// Fills each null entry of `back_end` with a function that raises MPI_ERR_UNSUPPORTED_OPERATION.
void fill_missing(const std::string& back_end_library);

}  // namespace mpimux::core
