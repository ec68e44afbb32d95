// Converts handles. A predefined handle is looked up; any other is the vendor's own value, so it needs
// no table, no lock and no freeing.
#pragma once

#include "translate/constants.hpp"

namespace mpimux::translate {

using abi::Integers;
using abi::Standard;

template <HandleKind Kind>
inline constexpr std::intptr_t null_handle = Kind::constants[0].standard;

inline constexpr std::intptr_t world_handle = kind::Comm::constants[1].standard;

inline bool is_predefined(std::intptr_t handle) {
  return static_cast<std::uintptr_t>(handle) < Standard::predefined_limit;
}

// The vendor's value of each predefined handle, indexed by the standard's.
template <class Vendor>
inline std::array<typename Vendor::template Handle<kind::Comm>, Standard::predefined_limit> predefined{};

template <class Vendor, HandleKind Kind>
class Handles {
 public:
  using Handle = typename Vendor::template Handle<Kind>;

  // A constant that the vendor lacks becomes its null handle, which it refuses by name.
  static void bind(const VendorLibrary& library) {
    const auto null = resolve(Kind::constants[0].*Vendor::column, library, 0);
    for (const Constant& row : Kind::constants) {
      predefined<Vendor>[row.standard] = static_cast<Handle>(resolve(row.*Vendor::column, library, null));
    }
    if constexpr (std::is_same_v<Kind, kind::Datatype>) borrow_for_logicals();
    for (const Constant& row : Kind::constants) {
      if (is_absent(row.standard)) first_absent_ = std::min<std::uintptr_t>(first_absent_, row.standard);
    }
    if constexpr (hashed) {
      while (!try_to_fill_hash()) multiplier_ += 0x3c6ef372;
      const auto value = [](const Constant& row) { return predefined<Vendor>[row.standard]; };
      const auto [lowest, highest] =
          std::minmax_element(Kind::constants.begin(), Kind::constants.end(),
                              [&](auto& a, auto& b) { return value(a) < value(b); });
      lowest_ = value(*lowest);
      span_ = value(*highest) - lowest_;
    }
  }

  static Handle null() { return predefined<Vendor>[null_handle<Kind>]; }

  static bool is_absent(std::intptr_t handle) {
    return is_predefined(handle) && handle != null_handle<Kind> && predefined<Vendor>[handle] == null();
  }

  // As cheap as is_predefined. Most constants that are not absent pass it.
  static bool is_surely_present(std::intptr_t handle) {
    return static_cast<std::uintptr_t>(handle) < first_absent_;
  }

  // The result is left wide: narrowing it would cost a move, and C ignores the upper half of an int.
  static std::intptr_t to_vendor(std::intptr_t handle) {
    if constexpr (std::is_same_v<Kind, kind::Comm>) {
      if (handle == world_handle) [[likely]]
        return predefined<Vendor>[world_handle];
    }
    if (__builtin_expect(is_predefined(handle), hashed)) return predefined<Vendor>[handle];
    return handle;
  }

  // A cheaper test than to_standard, which most new handles fail.
  static bool may_be_predefined(Handle handle) {
    return !hashed || static_cast<Unsigned>(handle - lowest_) <= span_;
  }

  static std::intptr_t to_standard(Handle handle) {
    return to_standard(handle, [&] { return handle; });
  }

  // `otherwise` gives the result for a handle that is not predefined.
  template <class Otherwise>
  static std::intptr_t to_standard(Handle handle, Otherwise otherwise) {
    if constexpr (hashed) {
      const std::intptr_t candidate = by_hash_[hash(handle)];
      if (predefined<Vendor>[candidate] == handle) return candidate;
    } else {
#pragma GCC unroll 4
      for (const Constant& row : Kind::constants) {
        if (predefined<Vendor>[row.standard] == handle) [[unlikely]]
          return row.standard;
      }
    }
    return otherwise();
  }

 private:
  using Unsigned = std::make_unsigned_t<Handle>;

  static constexpr bool hashed = Kind::constants.size() > 4;
  static constexpr int hash_bits = 10;

  // An integer of the same size has the same logical operators, and gives 1 for true as Fortran does.
  static void borrow_for_logicals() {
    for (const auto& [logical, integer] : abi::sized_logicals) {
      const auto index = reinterpret_cast<std::intptr_t>(logical);
      if (is_absent(index))
        predefined<Vendor>[index] = predefined<Vendor>[reinterpret_cast<std::intptr_t>(integer)];
    }
  }

  static std::size_t hash(Handle handle) {
    return static_cast<std::uint32_t>(handle) * multiplier_ >> (32 - hash_bits);
  }

  // About one multiplier in sixteen spreads the datatypes without a collision.
  static bool try_to_fill_hash() {
    by_hash_.fill(null_handle<Kind>);
    for (const Constant& row : Kind::constants) {
      const Handle handle = predefined<Vendor>[row.standard];
      auto& entry = by_hash_[hash(handle)];
      if (predefined<Vendor>[entry] == handle) continue;
      if (entry != null_handle<Kind> || hash(handle) == hash(null())) return false;
      entry = static_cast<std::uint16_t>(row.standard);
    }
    return true;
  }

  static inline std::uintptr_t first_absent_ = Standard::predefined_limit;
  static inline Handle lowest_ = 0;
  static inline Unsigned span_ = 0;
  static inline std::uint32_t multiplier_ = 0x9e3779b1;
  static inline std::array<std::uint16_t, hashed ? 1 << hash_bits : 0> by_hash_{};
};

}  // namespace mpimux::translate
