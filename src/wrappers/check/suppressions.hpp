// The file that MPIMUX_SUPPRESSIONS names. docs/checking.md describes it.
#pragma once

#include "wrappers/check/findings.hpp"

namespace mpimux::check {

// Ends the process, with a message, if the file is not right.
void read_suppressions();

bool is_suppressed(const Finding& finding);

}  // namespace mpimux::check
