// How many values the vendors' launchers take after each of their options.
#pragma once

#include <optional>
#include <string_view>

namespace mpimux::cli {

// `name` has no dashes before it. Nothing if no launcher has the option, or if they disagree.
std::optional<int> values_after(std::string_view name);

}  // namespace mpimux::cli
