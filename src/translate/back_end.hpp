// Puts the standard ABI in front of a vendor's library.
#pragma once

#include <functional>

#include "abi/abis.hpp"
#include "dispatch/table.hpp"

namespace mpimux::translate {

struct BackEndAdapter {
  Table functions;    // in the standard ABI; null for each function that the vendor lacks
  Table* callee;      // what they call, in the vendor's ABI; an entry may be replaced
  void* error_codes;  // their ErrorCodes
  bool (*has_datatype)(MPI_Datatype predefined);
};

// `functions` are the vendor's own; `find` looks up its other symbols. For abi::Mpich and abi::OpenMpi,
// once in a process.
template <class Vendor>
BackEndAdapter adapt_back_end(const Table& functions, const std::function<void*(const char*)>& find);

}  // namespace mpimux::translate
