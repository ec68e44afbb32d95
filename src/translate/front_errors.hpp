// Converts error codes for a prebuilt program. It gets the class in place of any code that it did not add
// itself, as programs built for Open MPI compare the two directly.
#pragma once

#include <map>
#include <mutex>

#include "dispatch/table.hpp"
#include "translate/constants.hpp"

namespace mpimux::translate {

template <class Vendor>
class FrontErrors {
 public:
  [[gnu::noinline]] int to_standard(int code) {
    const int known = Classes::template to_standard<true>(code);
    if (known != code && known != meaningless) return known;
    if (code == last_code()) return MPI_ERR_LASTCODE;
    const std::lock_guard lock(mutex_);
    if (const auto added = added_.find(code); added != added_.end()) return added->second;
    return last_stray_number_ = code;
  }

  [[gnu::noinline]] int to_vendor(int code) {
    if (code == MPI_ERR_LASTCODE) return last_code();
    std::unique_lock lock(mutex_);
    if (const auto added = added_reverse_.find(code); added != added_reverse_.end()) return added->second;
    lock.unlock();
    const auto& rows = kind::ErrorCode::constants;
    if (std::none_of(rows.begin(), rows.end(), [&](const Constant& row) { return row.standard == code; })) {
      if (code == last_stray_number_) return code;
      const int detailed = code;
      if (own.Error_class(detailed, &code) != MPI_SUCCESS) code = MPI_ERR_UNKNOWN;
      last_detailed_ = {code, detailed};
    }
    const int known = Classes::to_vendor(code);
    return known == meaningless ? Classes::to_vendor(MPI_ERR_OTHER) : known;
  }

  // For its text: the back end's code behind this thread's last error, if that was of this class.
  static int with_details(int standard_code) {
    return standard_code == last_detailed_.first ? last_detailed_.second : standard_code;
  }

  int adopt(int standard_code) {
    const std::lock_guard lock(mutex_);
    added_[++last_used_] = standard_code;
    return added_reverse_[standard_code] = last_used_;
  }

  void retire(int code) {
    const std::lock_guard lock(mutex_);
    if (const auto added = added_.extract(code)) added_reverse_.erase(added.mapped());
    last_used_ = added_.empty() ? last_code() : added_.rbegin()->first;
  }

  [[nodiscard]] const int* last_used() const { return &last_used_; }

 private:
  using Classes = Constants<Vendor, kind::ErrorCode>;
  static int last_code() { return Constants<Vendor, kind::Int>::to_vendor(MPI_ERR_LASTCODE); }

  // A callback may return a number that is no error code, and gets it back unchanged.
  static inline thread_local int last_stray_number_ = 0;

  static inline thread_local std::pair<int, int> last_detailed_;

  std::mutex mutex_;
  std::map<int, int> added_, added_reverse_;
  int last_used_ = last_code();
};

}  // namespace mpimux::translate
