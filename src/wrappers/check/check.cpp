// The built-in wrapper `check`: its generated functions. docs/architecture.md says how the parts fit.
#include "wrappers/check/arguments.hpp"
#include "wrappers/check/collectives.hpp"
#include "wrappers/check/lifecycle.hpp"
#include "wrappers/check/messages.hpp"
#include "wrappers/check/requests.hpp"
#include "wrappers/check/windows.hpp"

using namespace mpimux;
using namespace mpimux::check;
using enum Completion::Action;

// Marks the library as one whose frames are no call sites.
extern "C" MPIMUX_PUBLIC const char mpimux_part[] = "";

#include "generated/checked.inc"
