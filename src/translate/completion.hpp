// Which of an array's requests a successful call has changed. functions.def names these.
#pragma once

namespace mpimux::translate {

struct Every {
  static constexpr bool whole_array = true;
  static constexpr bool any() { return true; }
};

struct Started : Every {};

struct IfSet {
  static constexpr bool whole_array = true;
  [[nodiscard]] bool any() const { return flag != nullptr && *flag != 0; }
  const int* flag;
};

// The index, like the count below, is MPI_UNDEFINED when no request was active.
struct Only {
  static constexpr bool whole_array = false;
  [[nodiscard]] int count(int length) const { return length > 0 && *place >= 0 ? 1 : 0; }
  [[nodiscard]] int index(int /*nth*/) const { return *place; }
  const int* place;
};

struct Listed {
  static constexpr bool whole_array = false;
  [[nodiscard]] int count(int length) const { return length > 0 && *how_many > 0 ? *how_many : 0; }
  [[nodiscard]] int index(int nth) const { return indices[nth]; }
  const int* how_many;
  const int* indices;
};

// How many statuses the call has written.
template <class Completed>
int status_count(const Completed& completed, int length) {
  if constexpr (Completed::whole_array) {
    return completed.any() ? length : 0;
  } else {
    return completed.count(length);
  }
}

inline Started started() { return {}; }
inline IfSet if_set(const int* flag) { return {flag}; }
inline Only only(const int* index) { return {index}; }
inline Listed listed(const int* count, const int* indices) { return {count, indices}; }

}  // namespace mpimux::translate
