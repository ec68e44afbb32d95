// The path of every function, as a plain value.
#pragma once

#include <string>
#include <vector>

#include "dispatch/slots.hpp"

namespace mpimux {

enum class Source : std::uint8_t { direct, adapter, emulation, missing };

struct Wrapper {
  std::string path;
  bool in_vendor_abi = false;  // and so placed on the back end's side of the adapter
  FunctionSet defines;
};

struct Route {
  std::string library, lineage, abi;  // of the back end
  std::vector<Wrapper> wrappers;      // outermost first
  std::array<Source, function_count> sources{};
  Slots targets{};
  Table native{};                // the back end's own functions; null for those that it lacks
  bool needs_emulation = false;  // the program imports one of those
  FunctionSet movable;  // emulation may take these over later, so they are called through their slots

  Source& source(Function function) { return sources[static_cast<std::size_t>(function)]; }
  [[nodiscard]] Source source(Function function) const { return sources[static_cast<std::size_t>(function)]; }
};

}  // namespace mpimux
