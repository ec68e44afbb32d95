// The adapters from the standard ABI to SimGrid's.
#include "translate/back_end_adapter.hpp"

namespace mpimux::translate {

template BackEndAdapter adapt_back_end<abi::SimGrid>(const Table& functions, const VendorLibrary& library);

}  // namespace mpimux::translate
