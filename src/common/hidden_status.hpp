// Reads and writes the count and the cancellation flag of a standard-ABI status.
//
// They are the back end's to lay out. Behind an adapter the vendor's status fills the last bytes of the
// standard one, so no call is needed; a back end with the standard ABI has to be asked.
#pragma once

#include <string_view>

#include "abi/abis.hpp"
#include "common/internal_calls.hpp"

namespace mpimux {

enum class StatusLayout : std::uint8_t { opaque, mpich, openmpi, simgrid };

// Takes what mpimux_back_end_abi returns.
inline StatusLayout status_layout_of(std::string_view abi) {
  return abi == "mpich"     ? StatusLayout::mpich
         : abi == "openmpi" ? StatusLayout::openmpi
         : abi == "simgrid" ? StatusLayout::simgrid
                            : StatusLayout::opaque;
}

template <class Vendor>
auto* vendor_status(const MPI_Status* status) {
  using Status = typename Vendor::Status;
  return reinterpret_cast<Status*>(reinterpret_cast<std::uintptr_t>(status + 1) - sizeof(Status));
}

// An empty status has MPI_SUCCESS as its error (MPI 5.0, section 3.7.3), which the MPICH family leaves unset.
template <class Vendor>
void clear_error_if_empty(MPI_Status& status) {
  if (status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG &&
      !vendor_status<Vendor>(&status)->hidden().cancelled)
    status.MPI_ERROR = MPI_SUCCESS;
}

[[gnu::noinline]] inline abi::Hidden ask_hidden(const MPI_Status& status) {
  MPI_Count bytes = 0;
  int cancelled = 0;
  internal_calls.Get_elements_x(&status, MPI_BYTE, &bytes);
  internal_calls.Test_cancelled(&status, &cancelled);
  return {bytes, cancelled != 0 ? 1U : 0U};
}

inline abi::Hidden read_hidden(StatusLayout layout, const MPI_Status& status) {
  if (layout == StatusLayout::mpich) return vendor_status<abi::Mpich>(&status)->hidden();
  if (layout == StatusLayout::openmpi) return vendor_status<abi::OpenMpi>(&status)->hidden().cleaned();
  if (layout == StatusLayout::simgrid) return vendor_status<abi::SimGrid>(&status)->hidden();
  return ask_hidden(status);
}

inline void write_hidden(StatusLayout layout, MPI_Status& status, abi::Hidden hidden) {
  if (layout == StatusLayout::mpich) return vendor_status<abi::Mpich>(&status)->set(hidden);
  if (layout == StatusLayout::openmpi) return vendor_status<abi::OpenMpi>(&status)->set(hidden);
  if (layout == StatusLayout::simgrid) return vendor_status<abi::SimGrid>(&status)->set(hidden);
  internal_calls.Status_set_elements_x(&status, MPI_BYTE, hidden.bytes < 0 ? 0 : hidden.bytes);
  internal_calls.Status_set_cancelled(&status, hidden.cancelled ? 1 : 0);
}

}  // namespace mpimux
