// Converts handles. A predefined handle is looked up; any other is the vendor's own value, so it needs
// no table, no lock and no freeing.
#pragma once

#include <functional>

#include "translate/constants.hpp"

namespace mpimux::translate {

using abi::Integers;
using abi::Standard;

template <HandleKind Kind>
inline constexpr std::intptr_t null_handle = Kind::constants[0].standard;

inline bool is_predefined(std::intptr_t handle) {
  return static_cast<std::uintptr_t>(handle) < Standard::predefined_limit;
}

// The vendor's value of each predefined handle, indexed by the standard's.
template <class Vendor>
inline std::array<typename Vendor::template Handle<kind::Comm>, Standard::predefined_limit> predefined{};

template <class Abi>
std::intptr_t predefined_in(std::intptr_t standard) {
  if constexpr (abi::VendorAbi<Abi>) return predefined<Abi>[standard];
  return standard;
}

// An empty place gives 0 for the handle 0, which no MPI accepts.
class ByLastByte {
 public:
  void set(std::uint32_t handle, std::intptr_t value) {
    handles_[handle % size] = handle;
    values_[handle % size] = value;
  }
  [[nodiscard]] bool has(std::uint32_t handle) const { return handles_[handle % size] == handle; }
  std::intptr_t operator[](std::uint32_t handle) const { return values_[handle % size]; }

 private:
  static constexpr std::size_t size = 256;
  std::array<std::uint32_t, size> handles_{};
  std::array<std::intptr_t, size> values_{};
};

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
    if constexpr (has_last_bytes) bind_last_bytes<Standard>();
  }

  static Handle null() { return in_row<0>(); }

  static bool is_absent(std::intptr_t handle) {
    return is_predefined(handle) && handle != null_handle<Kind> && predefined<Vendor>[handle] == null();
  }

  // As cheap as is_predefined. Most constants that are not absent pass it.
  static bool is_surely_present(std::intptr_t handle) {
    return static_cast<std::uintptr_t>(handle) < first_absent_;
  }

  // The result is left wide: narrowing it would cost a move, and C ignores the upper half of an int.
  static std::intptr_t to_vendor(std::intptr_t handle) {
    if (is_predefined(handle)) [[likely]]
      return predefined<Vendor>[handle];
    return handle;
  }

  // A cheaper test than to_standard, which most new handles fail.
  static bool may_be_predefined(Handle handle) {
    return !hashed || static_cast<Unsigned>(handle - lowest_) <= span_;
  }

  static std::intptr_t to_standard(Handle handle) {
    if constexpr (has_last_bytes) {
      if (by_last_byte<Standard>.has(handle)) [[likely]]
        return by_last_byte<Standard>[handle];
    }
    return look_up(handle, std::identity{}, [handle] { return handle; });
  }

  // MPICH counts its datatypes and operators in their last byte. That finds most of them, with their values
  // in the ABI `To`.
  static constexpr bool has_last_bytes = MostlyPredefined<Kind> && sizeof(Handle) == 4;
  template <class To>
  static inline ByLastByte by_last_byte;

  // Once both ABIs are bound.
  template <class To>
  static void bind_last_bytes() {
    for (const Constant& row : Kind::constants) {
      const Handle handle = predefined<Vendor>[row.standard];
      const std::intptr_t standard = look_up(handle, std::identity{}, [] { return 0; });
      if (abi::Mpich::is_predefined(handle)) by_last_byte<To>.set(handle, predefined_in<To>(standard));
    }
  }

  // The result of `found`, which gets the standard value of a predefined handle, or else of `otherwise`.
  template <std::size_t nth = 1, class Found, class Otherwise>
  [[gnu::always_inline]] static std::intptr_t look_up(Handle handle, Found found, Otherwise otherwise) {
    if constexpr (hashed) {
      const std::intptr_t candidate = by_hash_[hash(handle)];
      if (__builtin_expect(predefined<Vendor>[candidate] == handle, MostlyPredefined<Kind>))
        return found(candidate);
    } else {
      // The null handle is the rarest, and comes last.
      if constexpr (nth <= Kind::constants.size()) {
        constexpr std::size_t row = nth % Kind::constants.size();
        if (in_row<row>() == handle) return found(Kind::constants[row].standard);
        return look_up<nth + 1>(handle, found, otherwise);
      }
    }
    return otherwise();
  }

 private:
  using Unsigned = std::make_unsigned_t<Handle>;

  static constexpr bool hashed = Kind::constants.size() > 4;
  static constexpr int hash_bits = 10;

  template <std::size_t row>
  static Handle in_row() {
    constexpr VendorValue value = Kind::constants[row].*Vendor::column;
    if constexpr (value.form == Form::number && value.since == 0) return value.number;
    return predefined<Vendor>[Kind::constants[row].standard];
  }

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
