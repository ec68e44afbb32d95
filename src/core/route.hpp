// The route: what lies on the path of every function. It is built at the first call.
#pragma once

#include <string>
#include <vector>

#include "core/interface.hpp"
#include "emulate/quirks.hpp"
#include "loader/library.hpp"

namespace mpimux::core {

enum class Source : std::uint8_t { direct, adapter, emulation, missing };

struct Wrapper {
  std::string path;
  bool in_vendor_abi = false;  // and so placed on the back end's side of the adapter
  FunctionSet defines;
};

struct Route {
  std::string library;  // the back end's path
  emulate::Release release;
  Connection connection{};
  Table* callee = nullptr;  // what the adapters call, in the back end's own ABI

  Table jumping{};  // the standard front's adapters that end in a jump

  std::vector<Wrapper> wrappers;  // outermost first
  Table wrapped{};                // the outermost wrapper's MPI_X; null where none has one
  FunctionSet interposed;         // those whose MPI_X is a preloaded or linked tool's

  std::array<Source, function_count> sources{};
  [[nodiscard]] Source source(Function function) const { return sources[static_cast<std::size_t>(function)]; }
};

// Ends the process, with a message, if the settings cannot be met.
const Route& route();
const loader::Library& back_end_library();

// libmpi_abi.so.1
const loader::Library& core_library();

}  // namespace mpimux::core
