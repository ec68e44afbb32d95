// Vector loops over requests and statuses, where the processor has the instructions for them.
//
// Each returns how many leading elements it has done; the caller's plain loop does the rest.
#pragma once

#include <cstdint>

#include "abi/abis.hpp"

namespace mpimux::translate::vector {

// Converts null requests and copies the others. They know nothing of kept requests.
int requests_to_vendor(const std::intptr_t* from, std::uint32_t* to, int length, std::uint32_t null) noexcept;
int requests_to_vendor(const std::intptr_t* from, std::intptr_t* to, int length, std::intptr_t null) noexcept;

int requests_to_standard(const std::uint32_t* from, std::intptr_t* to, int length,
                         std::uint32_t null) noexcept;
int requests_to_standard(const std::intptr_t* from, std::intptr_t* to, int length,
                         std::intptr_t null) noexcept;

// The same for the standard's requests as integers. From pointers, it goes on for as long as they are null.
int requests_to_vendor(const std::uint32_t* from, std::uint32_t* to, int length, std::uint32_t null) noexcept;
int requests_to_vendor(const std::uint32_t* from, std::intptr_t* to, int length, std::intptr_t null) noexcept;

int requests_to_standard(const std::uint32_t* from, std::uint32_t* to, int length,
                         std::uint32_t null) noexcept;
int requests_to_standard(const std::intptr_t* from, std::uint32_t* to, int length,
                         std::intptr_t null) noexcept;

// From a prebuilt program's requests to the standard's.
int requests_from_program(const std::uint32_t* from, std::intptr_t* to, int length,
                          std::uint32_t null) noexcept;
int requests_from_program(const std::intptr_t* from, std::intptr_t* to, int length,
                          std::intptr_t null) noexcept;

// Back again, for as long as they have become null.
int null_requests(const std::intptr_t* from, std::uint32_t* to, int length, std::uint32_t null) noexcept;
int null_requests(const std::intptr_t* from, std::intptr_t* to, int length, std::intptr_t null) noexcept;

// Leaves MPI_ERROR alone. Reads up to one status past `from`'s end.
int statuses_to_standard(const abi::Mpich::Status* from, MPI_Status* to, int length) noexcept;
int statuses_to_standard(const abi::OpenMpi::Status* from, MPI_Status* to, int length) noexcept;

// Does the whole job.
void clear(void* start, std::size_t size) noexcept;

}  // namespace mpimux::translate::vector
