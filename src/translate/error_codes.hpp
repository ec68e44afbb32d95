// Converts a back end's error codes and classes.
//
// Standard numbers:  up to 1018      the predefined classes
//                    2048 to 16383   the back end's own codes, which carry its detailed messages
//                    from 16384      classes and codes that the program adds
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "abi/abis.hpp"

namespace mpimux::translate {

class ErrorCodes {
 public:
  struct Vendor {
    std::vector<int> classes;  // one for each row of kind::ErrorCode; `meaningless` where it has none
    int last_code;
    int class_mask;
    int (*add_class)(const char* text);
  };

  explicit ErrorCodes(Vendor vendor) : vendor_(std::move(vendor)) {}
  virtual ~ErrorCodes() = default;

  // Virtual, so that the other fronts run the code of the library that made this, and see its thread's
  // state.
  virtual int to_standard(int vendor_code) noexcept;
  virtual int to_vendor(int standard_code) noexcept;

  // For what MPI_Add_error_class and MPI_Add_error_code return, and for their removal.
  int adopt(int vendor_code) noexcept;
  void retire(int standard_code) noexcept;
  [[nodiscard]] const int* last_used() const { return &last_used_; }
  virtual int last_used_by_vendor() noexcept;

  // The name of a standard class that the vendor lacks; null for any other code.
  [[nodiscard]] const char* absent_class(int standard_code) const;

 private:
  // A detailed code is (place << 6) + its class. A place is never given out again, since the program may ask
  // for a code's text at any time. So after 224 different codes of one class, further errors give the class.
  static constexpr int class_bits = abi::Standard::error_class_bits;
  static constexpr int first_place = 32;
  static constexpr int places = (MPI_ERR_LASTCODE >> class_bits) + 1 - first_place;

  [[nodiscard]] int standard_class(int vendor_class) const;
  int remember(int standard_class, int vendor_code);

  Vendor vendor_;
  std::recursive_mutex mutex_;
  std::map<int, std::vector<int>> detailed_;  // by standard class
  std::map<int, int> added_;                  // standard to vendor
  std::map<int, int> added_reverse_;          // vendor to standard
  int last_used_ = MPI_ERR_LASTCODE;
};

}  // namespace mpimux::translate
