// Keeps a converted array alive for as long as the request that uses it.
//
// The program gets the complement of a record's address as its request. That is negative, so the
// signed comparison that spots a null request spots it too, and other requests pay nothing.
//
// The records belong to libmpi_abi.so.1, as a request that C makes may end in Fortran's shortcuts.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace mpimux::translate {

struct Kept {
  std::intptr_t request;  // the real request, or a further record's handle
  void* array;
  std::uint32_t integer;  // of handle(), which takes long to find

  // While there is none, arrays of requests can be converted without looking for one.
  MPIMUX_PUBLIC static std::atomic<long> alive asm("mpimux_kept_alive");

  // Null if memory has run out.
  MPIMUX_PUBLIC static Kept* take() noexcept asm("mpimux_kept_take");
  MPIMUX_PUBLIC static void give_back(Kept* kept) noexcept asm("mpimux_kept_give_back");
  std::intptr_t handle() { return ~reinterpret_cast<std::intptr_t>(this); }

  static bool marks(std::intptr_t request) { return request >> 56 == -1 && request != -1; }
  static Kept* of(std::intptr_t request) { return reinterpret_cast<Kept*>(~request); }

  static std::intptr_t& real_request(std::intptr_t request) {
    Kept* kept = of(request);
    while (marks(kept->request)) kept = of(kept->request);
    return kept->request;
  }
  MPIMUX_PUBLIC static void release(std::intptr_t request) noexcept asm("mpimux_kept_release");
};

}  // namespace mpimux::translate
