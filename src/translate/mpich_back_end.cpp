// The adapters from the standard ABI to MPICH's.
#include "translate/back_end_adapter.hpp"

namespace mpimux::translate {

template BackEndAdapter adapt_back_end<abi::Mpich>(const Table& functions, const VendorLibrary& library);

}  // namespace mpimux::translate
