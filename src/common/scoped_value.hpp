// Sets a variable until the end of a scope, also if one of the program's callbacks throws.
#pragma once

#include <utility>

namespace mpimux {

template <class Value>
class ScopedValue {
 public:
  ScopedValue(Value& variable, Value value) : variable_(variable), outer_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = outer_; }

 private:
  Value& variable_;
  Value outer_;
};

}  // namespace mpimux
