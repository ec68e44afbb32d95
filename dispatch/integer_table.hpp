// Numbers the objects that mpimux makes itself, for MPI_*_toint and MPI_*_fromint.
#pragma once

#include <mutex>
#include <vector>

namespace mpimux {

// No back end gives a handle an integer from this range, so each owner of objects takes a part.
inline constexpr int integer_range_size = 1 << 24;
inline constexpr int kept_request_integers = -integer_range_size;
inline constexpr int emulated_object_integers = -2 * integer_range_size;

class IntegerTable {
 public:
  explicit IntegerTable(int first) : first_(first) {}

  [[nodiscard]] bool covers(int integer) const {
    return integer >= first_ && integer < first_ + integer_range_size;
  }

  // Gives the object a number unless `integer` already holds one, that is, is not 0.
  int number(void* object, int& integer) {
    const std::lock_guard lock(mutex_);
    if (integer != 0) return integer;
    if (free_.empty()) {
      if (objects_.size() == integer_range_size) return 0;
      objects_.push_back(nullptr);
      free_.push_back(first_ + static_cast<int>(objects_.size()) - 1);
    }
    integer = free_.back();
    free_.pop_back();
    objects_[index(integer)] = object;
    return integer;
  }

  void* find(int integer) {
    const std::lock_guard lock(mutex_);
    return index(integer) < objects_.size() ? objects_[index(integer)] : nullptr;
  }

  void release(int integer) {
    if (integer == 0) return;
    const std::lock_guard lock(mutex_);
    objects_[index(integer)] = nullptr;
    free_.push_back(integer);
  }

 private:
  [[nodiscard]] std::size_t index(int integer) const { return static_cast<std::size_t>(integer - first_); }

  int first_;
  std::mutex mutex_;
  std::vector<void*> objects_;
  std::vector<int> free_;
};

}  // namespace mpimux
