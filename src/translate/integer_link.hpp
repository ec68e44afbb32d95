// The link to a back end for a caller that holds the standard ABI's handles as integers, as Fortran does.
#pragma once

#include "dispatch/integers.hpp"
#include "translate/link.hpp"

namespace mpimux::translate {

struct StandardWithIntegers : Standard {
  template <class Kind>
  using Handle = std::uint32_t;
};

template <class Vendor>
struct IntegerLink : BackEndLink<Vendor> {
  using CallerAbi = StandardWithIntegers;

  template <class Kind>
  static auto inward(Value<CallerAbi, Kind> value) {
    if constexpr (HandleKind<Kind> && !is_unchanged<Kind>) {
      // Only the likeliest cases first. The last line serves all.
      if (MostlyPredefined<Kind> ? is_predefined(value) : OneOf<Kind, kind::Comm> && value == world_handle)
          [[likely]]
        return to_vendor<Vendor, Kind>(value);
      if (!has_narrow<Kind> && is_near(value)) [[likely]]
        return from_near(value);
      return to_vendor<Vendor, Kind>(widen<Kind>(value));
    } else {
      return to_vendor<Vendor, Kind>(value);
    }
  }
  template <class Kind>
  static Value<CallerAbi, Kind> outward(Value<Vendor, Kind> value) {
    if constexpr (HandleKind<Kind> && !has_narrow<Kind>) {
      return narrow(to_standard<Vendor, Kind>(value));
    } else {
      return to_standard<Vendor, Kind>(value);
    }
  }

  template <class Kind>
  static Value<Standard, Kind> widen(Value<CallerAbi, Kind> value) {
    if constexpr (HandleKind<Kind> && !is_unchanged<Kind>) return from_integer(static_cast<int>(value));
    return value;
  }
  static std::uint32_t narrow(std::intptr_t handle) { return to_integer(handle); }

  static bool is_plain(std::uint32_t request) {
    if constexpr (has_narrow<kind::Request>) return request >= Regions::first_narrow;
    return __builtin_expect(is_near(request), true) ||
           BackEndLink<Vendor>::is_plain(widen<kind::Request>(request));
  }
  static Value<Vendor, kind::Request> plain(std::uint32_t request) {
    if constexpr (has_narrow<kind::Request>) return request;
    return __builtin_expect(is_near(request), true) ? from_near(request) : widen<kind::Request>(request);
  }

 private:
  // Such a handle of the back end is its own integer.
  template <class Kind>
  static constexpr bool has_narrow = std::is_same_v<Value<Vendor, Kind>, std::uint32_t>;
  // Not requests, as some are kept.
  template <class Kind>
  static constexpr bool is_unchanged = has_narrow<Kind> && !OneOf<Kind, kind::Request>;
};

}  // namespace mpimux::translate
