// Converts a back end's error codes and classes.
#include "translate/error_codes.hpp"

#include <algorithm>

#include "translate/constants.hpp"

namespace mpimux::translate {
namespace {

constexpr auto& rows = kind::ErrorCode::constants;

std::size_t row_of(int standard_class) {
  return std::find_if(rows.begin(), rows.end(), [&](auto& row) { return row.standard == standard_class; }) -
         rows.begin();
}

// A callback may return a number that is no error code at all. If the back end hands that number back,
// the program gets it back unchanged.
thread_local int last_stray_number = 0;

}  // namespace

int ErrorCodes::standard_class(int vendor_class) const {
  const auto found = std::find(vendor_.classes.begin(), vendor_.classes.end(), vendor_class);
  if (found == vendor_.classes.end() || vendor_class == meaningless) return meaningless;
  return static_cast<int>(rows[found - vendor_.classes.begin()].standard);
}

int ErrorCodes::to_standard(int vendor_code) noexcept try {
  if (const int known = standard_class(vendor_code); known != meaningless) return known;
  if (vendor_code == vendor_.last_code) return MPI_ERR_LASTCODE;
  const std::lock_guard lock(mutex_);
  if (const auto added = added_reverse_.find(vendor_code); added != added_reverse_.end())
    return added->second;
  if (vendor_code == last_stray_number) return vendor_code;
  const int its_class = standard_class(vendor_code & vendor_.class_mask);
  // Programs compare with this one directly, to learn whether to read their statuses.
  if (its_class == MPI_ERR_IN_STATUS || its_class >= 1 << class_bits) return its_class;
  return remember(its_class > 0 ? its_class : MPI_ERR_OTHER, vendor_code);
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
}

int ErrorCodes::remember(int standard_class, int vendor_code) {
  std::vector<int>& codes = detailed_[standard_class];
  const auto place = static_cast<int>(std::find(codes.begin(), codes.end(), vendor_code) - codes.begin());
  if (place == places) return standard_class;
  if (place == std::ssize(codes)) codes.push_back(vendor_code);
  return (first_place + place) << class_bits | standard_class;
}

int ErrorCodes::to_vendor(int standard_code) noexcept try {
  const std::size_t row = row_of(standard_code);
  if (row < rows.size() && vendor_.classes[row] != meaningless) return vendor_.classes[row];
  if (standard_code == MPI_ERR_LASTCODE) return vendor_.last_code;
  const std::lock_guard lock(mutex_);
  if (const auto added = added_.find(standard_code); added != added_.end()) return added->second;
  if (row < rows.size()) {
    // A class that the vendor lacks travels through it as an added class.
    const int stand_in = vendor_.add_class(rows[row].name);
    added_reverse_[stand_in] = standard_code;
    return added_[standard_code] = stand_in;
  }
  const int place = (standard_code >> class_bits) - first_place;
  const std::vector<int>& codes = detailed_[standard_code & ((1 << class_bits) - 1)];
  if (place >= 0 && place < std::ssize(codes)) return codes[place];
  return last_stray_number = standard_code;
} catch (const std::bad_alloc&) {
  return vendor_.classes[row_of(MPI_ERR_NO_MEM)];
}

int ErrorCodes::adopt(int vendor_code) noexcept try {
  const std::lock_guard lock(mutex_);
  const int code = last_used_ + 1;
  added_[code] = vendor_code;
  added_reverse_[vendor_code] = code;
  return last_used_ = code;
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
}

void ErrorCodes::retire(int standard_code) noexcept {
  const std::lock_guard lock(mutex_);
  const auto added = added_.find(standard_code);
  if (added == added_.end()) return;
  added_reverse_.erase(added->second);
  added_.erase(added);
  last_used_ = std::max(MPI_ERR_LASTCODE, added_.empty() ? 0 : added_.rbegin()->first);
}

int ErrorCodes::last_used_by_vendor() noexcept {
  const std::lock_guard lock(mutex_);
  return std::max(vendor_.last_code, added_reverse_.empty() ? 0 : added_reverse_.rbegin()->first);
}

const char* ErrorCodes::absent_class(int standard_code) const {
  const std::size_t row = row_of(standard_code);
  return row < rows.size() && vendor_.classes[row] == meaningless ? rows[row].name : nullptr;
}

}  // namespace mpimux::translate
