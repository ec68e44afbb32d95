// How each ABI's values map to the standard ones, for the side of a link that calls.
#pragma once

#include "abi/integers.hpp"
#include "common/hidden_status.hpp"
#include "translate/caller_errors.hpp"

namespace mpimux::translate {

// Of the back end. Only the fronts for prebuilt programs need it.
inline StatusLayout status_layout = StatusLayout::opaque;

template <class Abi>
struct AsCaller;

template <>
struct AsCaller<Standard> : AsCallee<Standard> {};

template <>
struct AsCaller<Integers> {
  template <class Kind>
  static Value<Standard, Kind> to_standard(Value<Integers, Kind> value) {
    if constexpr (HandleKind<Kind>) return from_integer(static_cast<int>(value));
    return value;
  }
  template <class Kind>
  static Value<Integers, Kind> from_standard(Value<Standard, Kind> value) {
    if constexpr (HandleKind<Kind>) return to_integer(value);
    return value;
  }
};

// A handle that is not predefined is the standard's own value, or for MPICH that value as an integer. So
// within one family a handle is the back end's, and calls that go straight there agree with the others.
template <abi::VendorAbi Vendor>
struct AsCaller<Vendor> {
  static CallerErrors<Vendor>& errors() {
    static auto& all = *new CallerErrors<Vendor>;
    return all;
  }

  // In one step, since what is not predefined here is not predefined there.
  template <class To, class Kind>
  [[gnu::always_inline]] static std::intptr_t handle_for(Value<Vendor, Kind> value) {
    using Known = Handles<Vendor, Kind>;
    if constexpr (Known::has_last_bytes) {
      if (Known::template by_last_byte<To>.has(value)) [[likely]]
        return Known::template by_last_byte<To>[value];
    }
    if constexpr (is_narrow<Vendor, Kind>) {
      if (is_direct(value)) [[likely]]
        return from_direct(value);
    }
    const auto found = [](std::intptr_t standard) { return predefined_in<To>(standard); };
    return Known::look_up(value, found, [value] { return other_handle<To, Kind>(value); });
  }

  template <class Kind>
  static Value<Standard, Kind> to_standard(Value<Vendor, Kind> value) {
    if constexpr (HandleKind<Kind>) {
      return handle_for<Standard, Kind>(value);
    } else if constexpr (ErrorKind<Kind>) {
      return value == MPI_SUCCESS ? value : errors().to_standard(value);
    } else if constexpr (FlagsKind<Kind> || OneOf<Kind, kind::Keyval>) {
      return AsCallee<Vendor>::template to_standard<Kind>(value);
    } else if constexpr (OneOf<Kind, kind::DistributionSize>) {
      return value == MPI_DISTRIBUTE_DFLT_DARG ? escaped_block_size
                                               : Constants<Vendor, Kind>::to_standard(value);
    } else {
      return Constants<Vendor, Kind>::template to_standard<true>(value);
    }
  }

  template <class Kind>
  static Value<Vendor, Kind> from_standard(Value<Standard, Kind> value) {
    if constexpr (HandleKind<Kind>) {
      if (is_predefined(value)) [[unlikely]]
        return predefined<Vendor>[value];
      return is_narrow<Vendor, Kind> ? to_integer(value) : value;
    } else if constexpr (OneOf<Kind, kind::NewErrorClass, kind::NewErrorCode>) {
      return errors().adopt(value);
    } else if constexpr (ErrorKind<Kind>) {
      return value == MPI_SUCCESS ? value : errors().to_vendor(value);
    } else {
      return AsCallee<Vendor>::template from_standard<Kind>(value);
    }
  }

  template <class Kind>
  static int to_fortran(Value<Vendor, Kind> handle) {
    if constexpr (is_narrow<Vendor, Kind>) return static_cast<int>(handle);
    const std::intptr_t value = to_standard<Kind>(handle);
    return is_predefined(value) ? fortran_handles<Kind>.of_standard[value % span] : to_integer(value);
  }

  template <class Kind>
  static Value<Vendor, Kind> from_fortran(int handle) {
    if constexpr (is_narrow<Vendor, Kind>) return handle;
    return static_cast<unsigned>(handle) < span ? predefined<Vendor>[fortran_handles<Kind>.standard[handle]]
                                                : from_integer(handle);
  }

 private:
  // One that the table of constants lacks. If MPICH has predefined it all the same, only its own family knows
  // it.
  template <class To, class Kind>
  static std::intptr_t other_handle(Value<Vendor, Kind> value) {
    if constexpr (!is_narrow<Vendor, Kind>) return value;
    if (MostlyPredefined<Kind> && abi::Mpich::is_predefined(value) && error_codes<Vendor> == nullptr)
        [[unlikely]]
      return predefined_in<To>(null_handle<Kind>);
    return from_integer(static_cast<int>(value));
  }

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

}  // namespace mpimux::translate
