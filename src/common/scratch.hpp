// A temporary array: on the stack when short, else on the heap.
#pragma once

#include <cstdint>
#include <cstdlib>

namespace mpimux {

template <class Element, std::int64_t on_stack = 4096 / sizeof(Element)>
class Scratch {
 public:
  // The elements start undefined. data() is null if memory has run out.
  explicit Scratch(std::int64_t length) {
    if (length > on_stack) [[unlikely]] {
      data_ = static_cast<Element*>(reallocarray(nullptr, static_cast<std::size_t>(length), sizeof(Element)));
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != local_) [[unlikely]]
      std::free(data_);
  }

  [[nodiscard]] Element* data() const { return data_; }
  Element& operator[](std::int64_t index) const { return data_[index]; }

 private:
  Element* data_ = local_;
  Element local_[on_stack];
};

// The same, for a length that is known to fit.
template <class Element, std::int64_t capacity>
class Fixed {
 public:
  explicit Fixed(std::int64_t /*length*/) {}

  [[nodiscard]] Element* data() const { return local_; }
  Element& operator[](std::int64_t index) const { return local_[index]; }

 private:
  mutable Element local_[capacity];
};

}  // namespace mpimux
