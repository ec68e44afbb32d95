// What the sources of a front for prebuilt programs share. They are compiled once for each vendor.
#pragma once

#include "dispatch/core.hpp"
#include "translate/front_link.hpp"

namespace mpimux::prebuilt {

using Vendor = abi::MPIMUX_VENDOR;
using Values = translate::FrontValues<Vendor>;
inline constexpr bool is_mpich = std::is_same_v<Vendor, abi::Mpich>;

// Functions in the vendor's ABI that call `callee`.
Table mpi_adapters(const Table& callee);
Table pmpi_adapters(const Table& callee);

// Vendors take MPI_LB and MPI_UB in the newer calls too.
void accept_bound_markers(Slots& adapters);
// The vendor's MPI_LB and MPI_UB.
std::array<std::intptr_t, 2> bound_markers();

// The address of one of the vendor's data symbols, as the program sees it.
void* find_data(const char* symbol);

}  // namespace mpimux::prebuilt
