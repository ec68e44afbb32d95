// The Fortran of mpimux's own mpifort, on the standard ABI.
//
// A dialect tells the glue how Fortran's handles, statuses and sentinels look, and what ABI the C functions
// below it have. The fronts for prebuilt programs have their own.
#pragma once

#include "abi/abis.hpp"
#include "abi/integers.hpp"
#include "fronts/fortran/descriptors.hpp"

#define MPIMUX_SHORTCUTS
#define MPIMUX_DESCRIBED(name) name
#define MPIMUX_LENGTH(name)
#define MPIMUX_TEXT(name) \
  Text { static_cast<Descriptor*>(name)->base, static_cast<Descriptor*>(name)->element_size }
#define MPIMUX_OLD_NAME(name, target)
#define MPIMUX_MODULE_NAME(name, target)

// The common block of include/mpif.h.
struct Sentinels {
  int bottom, in_place, buffer_automatic, errcodes_ignore, unweighted, weights_empty, unused[2];
  MPI_Status status_ignore, statuses_ignore;
  char argv_null, argvs_null, padding[2];
};
static_assert(sizeof(Sentinels) == 100);
MPIMUX_PUBLIC extern Sentinels sentinels asm("mpimux_sentinels_");

namespace mpimux::fortran {

using Descriptor = StandardDescriptor;

struct Dialect {
  using Abi = abi::Standard;

  template <class Kind>
  static std::intptr_t to_c(int handle) {
    // Predefined handles, and those of MPICH.
    if (handle < static_cast<int>(Regions::first_integer)) return static_cast<std::uint32_t>(handle);
    return from_integer(handle);
  }
  template <class Kind>
  static int to_fortran(std::intptr_t handle) {
    return to_integer(handle);
  }
  static int keyval_to_c(int keyval) { return keyval; }

  // Between the C functions' ABI and the standard one.
  template <class Kind>
  static std::intptr_t to_standard(std::intptr_t value) {
    return value;
  }
  template <class Kind>
  static std::intptr_t from_standard(std::intptr_t value) {
    return value;
  }

  // The first three sentinels are 0, 1 and 2 in C.
  static void* buffer(void* address) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(&sentinels);
    if (offset <= offsetof(Sentinels, buffer_automatic)) [[unlikely]]
      return reinterpret_cast<void*>(offset / sizeof(int));
    return address;
  }
  static void* buffer_automatic() { return &sentinels.buffer_automatic; }
  static bool ignores_status(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) -
               reinterpret_cast<std::uintptr_t>(&sentinels.status_ignore) <=
           sizeof(MPI_Status);
  }
  static bool ignores_errcodes(const void* address) { return address == &sentinels.errcodes_ignore; }
  static bool is_unweighted(const void* address) { return address == &sentinels.unweighted; }
  static bool is_weights_empty(const void* address) { return address == &sentinels.weights_empty; }
  static bool has_no_arguments(const void* address) {
    return address == &sentinels.argv_null || address == &sentinels.argvs_null;
  }
};

}  // namespace mpimux::fortran
