// Puts the standard ABI in front of a vendor's library.
#pragma once

#include "dispatch/table.hpp"
#include "translate/constants.hpp"
#include "translate/error_codes.hpp"

namespace mpimux::translate {

struct BackEndAdapter {
  Table functions;  // in the standard ABI; null for each function that the vendor lacks
  Table jumping;    // those of them that can end in a jump
  Table* callee;    // what they call, in the vendor's ABI; an entry may be replaced
  ErrorCodes* error_codes;
  bool (*has_datatype)(MPI_Datatype predefined);
};

// `functions` are the vendor's own. Once in a process.
template <class Vendor>
BackEndAdapter adapt_back_end(const Table& functions, const VendorLibrary& library);

}  // namespace mpimux::translate
