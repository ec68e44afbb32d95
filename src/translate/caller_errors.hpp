// Converts error codes for a prebuilt program.
//
// On a back end of its own family it gets the back end's codes, as it does from the calls that go straight
// there. Elsewhere it gets the class in place of any code that it did not add itself, since programs built
// for Open MPI compare the two directly.
#pragma once

#include <map>
#include <mutex>

#include "common/intern.hpp"
#include "common/internal_calls.hpp"
#include "translate/values.hpp"

namespace mpimux::translate {

template <class Vendor>
class CallerErrors {
 public:
  [[gnu::noinline]] int to_standard(int code) {
    const int known = Classes::template to_standard<true>(code);
    if (own_family() != nullptr && (known == code || !is_newer_than_back_end(known)))
      return own_family()->to_standard(code);
    if (known != code && known != meaningless) return known;
    if (code == last_code()) return MPI_ERR_LASTCODE;
    const std::lock_guard lock(mutex_);
    if (const auto added = added_.find(code); added != added_.end()) return added->second;
    return last_stray_number_ = code;
  }

  [[gnu::noinline]] int to_vendor(int code) {
    if (own_family() != nullptr && !is_newer_than_back_end(code)) return own_family()->to_vendor(code);
    if (code == MPI_ERR_LASTCODE) return last_code();
    std::unique_lock lock(mutex_);
    if (const auto added = added_reverse_.find(code); added != added_reverse_.end()) return added->second;
    lock.unlock();
    const auto& rows = kind::ErrorCode::constants;
    if (std::none_of(rows.begin(), rows.end(), [&](const Constant& row) { return row.standard == code; })) {
      if (code == last_stray_number_) return code;
      const int detailed = code;
      if (internal_calls.Error_class(detailed, &code) != MPI_SUCCESS) code = MPI_ERR_UNKNOWN;
      lock.lock();
      if (int& only = only_error_.try_emplace(code, detailed).first->second; only != detailed) only = code;
    }
    const int known = Classes::to_vendor(code);
    return known == meaningless ? Classes::to_vendor(MPI_ERR_OTHER) : known;
  }

  // For its text. A class can stand for the back end's detailed code only while it has had no other.
  int with_details(int standard_code) {
    const std::lock_guard lock(mutex_);
    const auto only = only_error_.find(standard_code);
    return only == only_error_.end() ? standard_code : only->second;
  }

  int adopt(int standard_code) {
    if (own_family() != nullptr) return own_family()->to_vendor(standard_code);
    const std::lock_guard lock(mutex_);
    added_[++last_used_] = standard_code;
    return added_reverse_[standard_code] = last_used_;
  }

  void retire(int code) {
    const std::lock_guard lock(mutex_);
    if (const auto added = added_.extract(code)) added_reverse_.erase(added.mapped());
    last_used_ = added_.empty() ? last_code() : added_.rbegin()->first;
  }

  [[nodiscard]] const void* last_used() const {
    if (own_family() != nullptr) return intern(own_family()->last_used_by_vendor());
    return &last_used_;
  }

 private:
  using Classes = Constants<Vendor, kind::ErrorCode>;
  static int last_code() { return Constants<Vendor, kind::Int>::to_vendor(MPI_ERR_LASTCODE); }
  static ErrorCodes* own_family() { return error_codes<Vendor>; }

  // A class that the program's header may have, though the back end lacks it.
  static bool is_newer_than_back_end(int standard_code) {
    return own_family()->absent_class(standard_code) != nullptr &&
           Classes::to_vendor(standard_code) != meaningless;
  }

  // A callback may return a number that is no error code, and gets it back unchanged.
  static inline thread_local int last_stray_number_ = 0;

  std::mutex mutex_;
  std::map<int, int> added_, added_reverse_;
  std::map<int, int> only_error_;  // by class
  int last_used_ = last_code();
};

}  // namespace mpimux::translate
