// Converts numbers and pointers that have special values.
#pragma once

#include <algorithm>
#include <utility>

#include "abi/abis.hpp"

namespace mpimux::translate {

struct VendorLibrary {
  void* (*find)(const char* symbol);  // null if it has none
  int level;                          // as constants.def counts it: 41 for 4.1
};

// No ABI gives this value a meaning, so an MPI answers it with its own error.
inline constexpr int meaningless = -32765;

inline std::intptr_t resolve(const VendorValue& value, const VendorLibrary& library,
                             std::intptr_t if_absent) {
  if (value.form == Form::absent || value.since > library.level) return if_absent;
  if (value.form == Form::number) return value.number;
  void* const address = library.find(value.symbol);
  if (address == nullptr) return if_absent;
  if (value.form == Form::stored_in) return *static_cast<const std::intptr_t*>(address);
  if (value.form == Form::result_of) return reinterpret_cast<std::intptr_t (*)()>(address)();
  auto handle = reinterpret_cast<std::intptr_t>(address);
  if (value.form == Form::duplicate_of)
    reinterpret_cast<int (*)(void*, std::intptr_t*)>(library.find("PMPI_Type_dup"))(address, &handle);
  return handle;
}

template <class Vendor, class Kind>
class Constants {
 public:
  static void bind(const VendorLibrary& library) {
    for (std::size_t i = 0; i < count; ++i) {
      resolved_[i] = resolve(Kind::constants[i].*Vendor::column, library, meaningless);
    }
  }

  template <class Number>
  static Number to_vendor(Number value) {
    if (all_negative && value >= 0) [[likely]]
      return value;
    if (any([&](Number standard, Number vendor) { return value == standard && (value = vendor, true); }))
      return value;
    // What means nothing to the program must not mean something to the vendor: rank -2, say.
    const bool collides =
        std::is_same_v<Number, int> && any([&](Number, Number vendor) { return value == vendor; });
    return collides ? meaningless : value;
  }

  // `from_program` is for a prebuilt program's arguments, where the same goes the other way round.
  template <bool from_program = false, class Number>
  static Number to_standard(Number value) {
    if (all_negative && value >= 0) [[likely]]
      return value;
    if (any([&](Number standard, Number vendor) { return value == vendor && (value = standard, true); }))
      return value;
    const bool collides = from_program && std::is_same_v<Number, int> &&
                          any([&](Number standard, Number) { return value == standard; });
    return collides ? meaningless : value;
  }

  // For sets of flags. A flag that the standard lacks stays unknown to the vendor.
  static int flags_to_vendor(int flags) {
    if (flags == 0) [[likely]]
      return 0;
    int converted = 0;
    any([&](int standard, int vendor) {
      if ((flags & standard) != 0) converted |= vendor;
      flags &= ~standard;
      return false;
    });
    return flags == 0 ? converted : converted | 1 << 24;
  }

  static int flags_to_standard(int flags) {
    int converted = 0;
    any([&](int standard, int vendor) {
      if ((flags & vendor) != 0) converted |= standard;
      return false;
    });
    return converted;
  }

  static std::intptr_t vendor_value(std::size_t row) { return resolved_[row]; }

 private:
  static constexpr std::size_t count = Kind::constants.size();
  static constexpr bool all_negative =
      std::all_of(Kind::constants.begin(), Kind::constants.end(),
                  [](auto& row) { return row.standard < 0 && (row.*Vendor::column).number < 0; });

  template <std::size_t row>
  static std::intptr_t vendor_value() {
    constexpr VendorValue value = Kind::constants[row].*Vendor::column;
    return value.form == Form::number && value.since == 0 ? value.number : resolved_[row];
  }

  // Unrolled, so that each row becomes one comparison with an immediate.
  template <class Test>
  static bool any(Test test) {
    return [&]<std::size_t... row>(std::index_sequence<row...>) {
      return (test(Kind::constants[row].standard, vendor_value<row>()) || ...);
    }
    (std::make_index_sequence<count>{});
  }

  static inline std::array<std::intptr_t, count> resolved_{};
};

}  // namespace mpimux::translate
