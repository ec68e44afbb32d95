// How each ABI holds a value of any kind, and how its values map to the standard ones where it is called.
#pragma once

#include "translate/error_codes.hpp"
#include "translate/handles.hpp"

namespace mpimux::translate {

template <class Kind, class... Kinds>
concept OneOf = (std::is_same_v<Kind, Kinds> || ...);

template <class Kind>
concept ErrorKind =
    OneOf<Kind, kind::ErrorCode, kind::RetiredErrorCode, kind::NewErrorClass, kind::NewErrorCode>;

template <class Kind>
concept FlagsKind = OneOf<Kind, kind::FileMode, kind::WinAssert>;

template <class Abi, class Kind>
auto value_type() {
  if constexpr (HandleKind<Kind>) {
    return typename Abi::template Handle<Kind>{};
  } else if constexpr (OneOf<Kind, kind::RequestAddress>) {
    return typename Abi::template Handle<kind::Request>{};
  } else if constexpr (Kind::family == Family::record) {
    return typename Abi::Status{};
  } else if constexpr (sizeof(typename Kind::Type) == sizeof(int)) {
    return int{};
  } else {
    return std::intptr_t{};
  }
}

// How an ABI holds a kind. Pointers of every sort are held as integers, which C passes alike.
template <class Abi, class Kind>
using Value = decltype(value_type<Abi, Kind>());

// Whether the ABI holds such a handle in 32 bits.
template <class Abi, class Kind>
inline constexpr bool is_narrow = std::is_same_v<Value<Abi, Kind>, std::uint32_t>;

template <class Abi, HandleKind Kind>
Value<Abi, Kind> null_in() {
  if constexpr (abi::VendorAbi<Abi>) {
    return Handles<Abi, Kind>::null();
  } else {
    return null_handle<Kind>;
  }
}

// The standard ABI spends the block size 19 on MPI_DISTRIBUTE_DFLT_DARG. A prebuilt program's travels as
// this.
inline constexpr int escaped_block_size = -MPI_DISTRIBUTE_DFLT_DARG;

// Null unless the back end has this ABI.
template <class Vendor>
inline ErrorCodes* error_codes = nullptr;

template <class Abi>
struct AsCallee;

template <>
struct AsCallee<Standard> {
  template <class Kind>
  static Value<Standard, Kind> from_standard(Value<Standard, Kind> value) {
    return value;
  }
  template <class Kind>
  static Value<Standard, Kind> to_standard(Value<Standard, Kind> value) {
    return value;
  }
};

template <abi::VendorAbi Vendor>
struct AsCallee<Vendor> {
  template <class Kind>
  static Value<Standard, Kind> from_standard(Value<Standard, Kind> value) {
    if constexpr (HandleKind<Kind>) {
      return Handles<Vendor, Kind>::to_vendor(value);
    } else if constexpr (ErrorKind<Kind>) {
      return value == MPI_SUCCESS ? value : error_codes<Vendor>->to_vendor(value);
    } else if constexpr (FlagsKind<Kind>) {
      return Constants<Vendor, Kind>::flags_to_vendor(value);
    } else if constexpr (OneOf<Kind, kind::Keyval>) {
      return Standard::is_added_keyval(value) ? value - Vendor::keyval_offset
                                              : Constants<Vendor, Kind>::to_vendor(value);
    } else if constexpr (OneOf<Kind, kind::DistributionSize>) {
      return value == escaped_block_size ? MPI_DISTRIBUTE_DFLT_DARG
                                         : Constants<Vendor, Kind>::to_vendor(value);
    } else {
      return Constants<Vendor, Kind>::to_vendor(value);
    }
  }

  template <class Kind>
  static Value<Standard, Kind> to_standard(Value<Vendor, Kind> value) {
    if constexpr (HandleKind<Kind>) {
      return Handles<Vendor, Kind>::to_standard(value);
    } else if constexpr (OneOf<Kind, kind::NewErrorClass, kind::NewErrorCode>) {
      return error_codes<Vendor>->adopt(value);
    } else if constexpr (ErrorKind<Kind>) {
      return value == MPI_SUCCESS ? value : error_codes<Vendor>->to_standard(value);
    } else if constexpr (FlagsKind<Kind>) {
      return Constants<Vendor, Kind>::flags_to_standard(value);
    } else if constexpr (OneOf<Kind, kind::Keyval>) {
      const int converted = Constants<Vendor, Kind>::to_standard(value);
      return converted != value ? converted : value + Vendor::keyval_offset;
    } else {
      return Constants<Vendor, Kind>::to_standard(value);
    }
  }
};

// Reads the vendor's constants from its library.
template <class Vendor, class... Kinds>
void bind_values(const VendorLibrary& library, List<Kinds...> /*kinds*/) {
  const auto bind = [&]<class Kind>(Kind) {
    if constexpr (HandleKind<Kind>) {
      Handles<Vendor, Kind>::bind(library);
    } else {
      Constants<Vendor, Kind>::bind(library);
    }
  };
  (bind(Kinds{}), ...);
}

}  // namespace mpimux::translate
