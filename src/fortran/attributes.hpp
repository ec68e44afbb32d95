// Attributes between the languages (MPI 5.0, section 19.3.7). C sees a Fortran attribute as the address
// of its value; Fortran sees a C attribute as the address itself.
#pragma once

#include <array>
#include <atomic>

#include "fortran/values.hpp"

namespace mpimux::fortran {

// A place for a value that Fortran sets. For a keyval made in Fortran it is freed with the attribute;
// nothing tells when another keyval's attribute goes, so there equal values share a place for good.
void* box(MPI_Aint value, int standard_keyval);
void release_box(void* attribute);

// The first boxes lie here, so that reading an attribute takes no lock.
inline std::array<MPI_Aint, 4096> first_boxes;
inline std::atomic<bool> has_further_boxes = false;

inline bool is_among_first_boxes(const void* attribute) {
  return reinterpret_cast<std::uintptr_t>(attribute) - reinterpret_cast<std::uintptr_t>(&first_boxes) <
         sizeof first_boxes;
}
[[gnu::cold]] bool is_further_box(void* attribute) noexcept;

inline MPI_Aint fortran_value(void* attribute) {
  if (is_among_first_boxes(attribute) || (has_further_boxes && is_further_box(attribute))) [[likely]]
    return at<MPI_Aint>(attribute);
  return reinterpret_cast<MPI_Aint>(attribute);
}

// Takes over the copy of a keyval's extra state, until its number is given out again.
void adopt_keyval(int standard_keyval, MPI_Aint* state);

template <class Integer>
class Attribute : public Given<void*> {
 public:
  Attribute(void* value, int keyval) : Given(box(at<Integer>(value), keyval)) {}
  void done(int code) const {
    if (code != MPI_SUCCESS) release_box(get());
  }
};

// Most predefined attributes are the address of an int.
inline MPI_Aint fortran_value(void* attribute, int keyval) {
  if (abi::Standard::is_added_keyval(keyval)) [[likely]]
    return fortran_value(attribute);
  if (keyval <= MPI_UNIVERSE_SIZE) [[likely]]
    return at(attribute);
  if (keyval == MPI_WIN_BASE) return reinterpret_cast<MPI_Aint>(attribute);
  return keyval == MPI_WIN_SIZE ? at<MPI_Aint>(attribute) : at(attribute);
}

// C writes the program's own variable, if that has room for an address. The flag is converted before this.
template <class Integer>
class Found : public Converter {
 public:
  Found(void* value, int keyval, const int* flag) : value_(value), keyval_(keyval), flag_(flag) {}
  void** get() { return sizeof(Integer) == sizeof(void*) ? static_cast<void**>(value_) : &attribute_; }
  void done(int code) {
    if (code == MPI_SUCCESS && *flag_ == 1) [[likely]]
      at<Integer>(value_) = static_cast<Integer>(fortran_value(*get(), keyval_));
  }

 private:
  void* value_;
  int keyval_;
  const int* flag_;
  void* attribute_ = nullptr;
};

// The program's variable may be a temporary, so its value is copied.
template <class Integer>
class State : public Given<MPI_Aint*> {
 public:
  explicit State(void* state, int* keyval = nullptr)
      : Given(new MPI_Aint(at<Integer>(state))), keyval_(keyval) {}
  void done(int code) const {
    if (code != MPI_SUCCESS) return delete get();
    if (keyval_ != nullptr) adopt_keyval(standard<kind::Keyval>(keyval_), get());
  }

 private:
  int* keyval_;
};

}  // namespace mpimux::fortran
