// Vector loops over requests and statuses, where the processor has the instructions for them.
//
// Each returns how many leading elements it has done; the caller's plain loop does the rest.
#pragma once

#include <cstdint>

#include "abi/abis.hpp"

namespace mpimux::translate::vector {

// Converts the null request, and copies the others. A narrow one becomes wide as an integer does.
template <class From, class To>
int requests_inward(const From* from, To* to, int length, From old_null, To new_null) noexcept;

// Back again. From wide to narrow it goes on only for as long as they are null.
template <class From, class To>
int requests_outward(const From* from, To* to, int length, From old_null, To new_null) noexcept;

// Leaves MPI_ERROR alone, but in an empty status. Reads up to one status past `from`'s end.
int statuses_to_standard(const abi::Mpich::Status* from, MPI_Status* to, int length) noexcept;
int statuses_to_standard(const abi::OpenMpi::Status* from, MPI_Status* to, int length) noexcept;
inline int statuses_to_standard(const abi::SimGrid::Status* /*from*/, MPI_Status* /*to*/, int /*length*/) {
  return 0;
}

// The same for a program that was built with MPICH. It reads no further than the end.
int statuses_to_mpich(const abi::OpenMpi::Status* from, abi::Mpich::Status* to, int length) noexcept;

// Does the whole job.
void clear(void* start, std::size_t size) noexcept;

}  // namespace mpimux::translate::vector
