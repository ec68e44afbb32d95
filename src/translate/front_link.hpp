// The link from a program that was built for a vendor's ABI to the standard one.
//
// A handle that is not predefined is the standard's own value, or for MPICH that value as an integer. So
// within one family a handle is the back end's, and calls that go straight there agree with the others.
#pragma once

#include "dispatch/hidden_status.hpp"
#include "dispatch/integers.hpp"
#include "translate/front_errors.hpp"
#include "translate/link.hpp"

namespace mpimux::translate {

// Of the back end.
inline StatusLayout status_layout = StatusLayout::opaque;

template <class VendorAbi>
struct FrontValues {
  using Vendor = VendorAbi;
  using CallerAbi = Vendor;
  using CalleeAbi = Standard;

  template <class Kind>
  static constexpr bool is_narrow = sizeof(Value<Vendor, Kind>) < sizeof(std::intptr_t);

  static FrontErrors<Vendor>& errors() {
    static auto& all = *new FrontErrors<Vendor>;
    return all;
  }

  template <class Kind>
  static Value<Standard, Kind> inward(Value<Vendor, Kind> value) {
    if constexpr (HandleKind<Kind>) {
      if constexpr (is_narrow<Kind> && !MostlyPredefined<Kind>) {
        if (is_near(value)) [[likely]]
          return from_near(value);
      }
      return Handles<Vendor, Kind>::to_standard(
          value, [&] { return is_narrow<Kind> ? from_integer(static_cast<int>(value)) : value; });
    } else if constexpr (ErrorKind<Kind>) {
      return value == MPI_SUCCESS ? value : errors().to_standard(value);
    } else if constexpr (FlagsKind<Kind> || OneOf<Kind, kind::Keyval>) {
      return to_standard<Vendor, Kind>(value);
    } else if constexpr (OneOf<Kind, kind::DistributionSize>) {
      return value == MPI_DISTRIBUTE_DFLT_DARG ? escaped_block_size
                                               : Constants<Vendor, Kind>::to_standard(value);
    } else {
      return Constants<Vendor, Kind>::template to_standard<true>(value);
    }
  }

  template <class Kind>
  static Value<Vendor, Kind> outward(Value<Standard, Kind> value) {
    if constexpr (HandleKind<Kind>) {
      if (is_predefined(value)) [[unlikely]]
        return predefined<Vendor>[value];
      return is_narrow<Kind> ? to_integer(value) : value;
    } else if constexpr (OneOf<Kind, kind::NewErrorClass, kind::NewErrorCode>) {
      return errors().adopt(value);
    } else if constexpr (ErrorKind<Kind>) {
      return value == MPI_SUCCESS ? value : errors().to_vendor(value);
    } else {
      return to_vendor<Vendor, Kind>(value);
    }
  }

  template <class Kind>
  static int to_fortran(Value<Vendor, Kind> handle) {
    if constexpr (is_narrow<Kind>) return static_cast<int>(handle);
    const std::intptr_t value = inward<Kind>(handle);
    return is_predefined(value) ? fortran_handles<Kind>.of_standard[value % span] : to_integer(value);
  }

  template <class Kind>
  static Value<Vendor, Kind> from_fortran(int handle) {
    if constexpr (is_narrow<Kind>) return handle;
    return static_cast<unsigned>(handle) < span ? predefined<Vendor>[fortran_handles<Kind>.standard[handle]]
                                                : from_integer(handle);
  }

 private:
  // No kind's predefined handles spread over more than this, in the standard ABI or in Fortran.
  static constexpr int span = 256;

  struct FortranHandles {
    std::array<std::uint8_t, span> of_standard;
    std::array<std::uint16_t, span> standard;
  };

  // The one handle that is a pointer in MPICH, the null file, is 0 in both vendors' Fortran.
  template <class Kind>
  static constexpr FortranHandles fortran_handles = [] {
    FortranHandles handles{};
    handles.standard.fill(null_handle<Kind>);
    for (const Constant& row : Kind::constants) {
      if (row.openmpi_fortran < 0) continue;
      handles.of_standard[row.standard % span] = row.openmpi_fortran;
      handles.standard[row.openmpi_fortran] = row.standard;
    }
    return handles;
  }();
};

// One for the MPI_ names, which lead through the wrappers, and one for the PMPI_ names.
template <class Vendor, bool profiling>
struct FrontLink : FrontValues<Vendor> {
  static inline Table callee{};
};

}  // namespace mpimux::translate
