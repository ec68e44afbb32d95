// Attributes between the languages (MPI 5.0, section 19.3.7). C sees a Fortran attribute as the address
// of its value; Fortran sees a C attribute as the address itself.
#pragma once

#include "fortran/values.hpp"

namespace mpimux::fortran {

// A place for a value that Fortran sets. For a keyval made in Fortran it is freed with the attribute;
// nothing tells when another keyval's attribute goes, so there equal values share a place for good.
void* box(MPI_Aint value, int standard_keyval);
void release_box(void* attribute);
MPI_Aint fortran_value(void* attribute);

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

template <class Integer>
class Found : public Converter {
 public:
  Found(void* value, int keyval, const int* flag) : value_(value), keyval_(keyval), flag_(flag) {}
  void** get() { return &attribute_; }
  void done(int code) const {
    if (code != MPI_SUCCESS || *flag_ == 0) return;
    const bool predefined =
        keyval_ > 0 && keyval_ < abi::Standard::predefined_limit && keyval_ != MPI_WIN_BASE;
    at<Integer>(value_) = static_cast<Integer>(!predefined               ? fortran_value(attribute_)
                                               : keyval_ == MPI_WIN_SIZE ? at<MPI_Aint>(attribute_)
                                                                         : at(attribute_));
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
