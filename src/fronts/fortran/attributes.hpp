// Converters for attributes and for keyvals' extra state.
#pragma once

#include "fronts/fortran/attribute_values.hpp"
#include "fronts/fortran/values.hpp"

namespace mpimux::fortran {

template <class Integer>
class Attribute : public Given<void*> {
 public:
  Attribute(void* value, int keyval) : Given(AttributeValue::make(at<Integer>(value), keyval)) {}
  void done(int code) const {
    if (code != MPI_SUCCESS) AttributeValue::release(get());
  }
};

// Most predefined attributes are the address of an int.
inline MPI_Aint fortran_value(void* attribute, int keyval) {
  if (abi::Standard::is_added_keyval(keyval)) [[likely]]
    return AttributeValue::value_of(attribute);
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
    if (keyval_ != nullptr) AttributeValue::adopt_keyval(standard<kind::Keyval>(keyval_), get());
  }

 private:
  int* keyval_;
};

}  // namespace mpimux::fortran
