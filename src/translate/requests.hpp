// Converters for the requests that a call to a back end starts, completes or inspects.
#pragma once

#include "translate/arrays.hpp"
#include "translate/completion.hpp"
#include "translate/scalars.hpp"
#include "translate/vector.hpp"

namespace mpimux::translate {

template <class Link>
using CalleeRequest = Callee<Link, kind::Request>;

// Neither null nor kept, and so the back end's own value.
inline bool is_plain_request(std::intptr_t request) { return request >= Standard::predefined_limit; }

template <ToBackEnd Link>
CalleeRequest<Link> null_request() {
  return Handles<typename Link::Vendor, kind::Request>::null();
}

// Stores what became of a request. One that the back end left alone is not written.
template <ToBackEnd Link>
void update_request(std::intptr_t& request, CalleeRequest<Link> now) {
  if (now == null_request<Link>() ? request == null_handle<kind::Request>
                                  : now == inward<Link, kind::Request>(request))
    return;
  if (!Kept::marks(request)) [[likely]] {
    request = outward<Link, kind::Request>(now);
  } else if (now != null_request<Link>()) {
    Kept::real_request(request) = now;
  } else {
    Kept::release(std::exchange(request, null_handle<kind::Request>));
  }
}

// A call that succeeds has made a request, which is never a predefined one.
template <ToBackEnd Link>
class Out<Link, kind::Request> : public Converter {
 public:
  explicit Out(std::intptr_t*& place) : place_(place) {}
  [[nodiscard]] auto* get() const { return reinterpret_cast<CalleeRequest<Link>*>(place_); }
  void done() const {
    if constexpr (sizeof(CalleeRequest<Link>) < sizeof(std::intptr_t))
      reinterpret_cast<std::uint32_t*>(read_again())[1] = 0;
  }
  void failed(int /*callee_code*/) const {
    std::intptr_t* place = read_again();
    if (place != nullptr && *reinterpret_cast<CalleeRequest<Link>*>(place) == null_request<Link>())
      *place = null_handle<kind::Request>;
  }

 private:
  // The argument is mostly on the stack, and reading it there again is cheaper than saving a register.
  [[nodiscard]] std::intptr_t* read_again() const {
    asm("" : "+m"(place_));
    return place_;
  }

  std::intptr_t*& place_;
};

template <ToBackEnd Link, Path path>
class InOut<Link, kind::Request, path> : public Converter {
 public:
  explicit InOut(std::intptr_t* place) : place_(place) {}
  [[nodiscard]] bool ready() const {
    return path == Path::general || (place_ != nullptr && is_plain_request(*place_));
  }
  CalleeRequest<Link>* get() {
    if (place_ == nullptr) return nullptr;
    value_ = path == Path::quick ? static_cast<CalleeRequest<Link>>(*place_)
                                 : inward<Link, kind::Request>(*place_);
    return &value_;
  }
  void done() const {
    if constexpr (path == Path::general) {
      if (place_ != nullptr) update_request<Link>(*place_, value_);
    } else if (value_ == null_request<Link>()) {
      *place_ = null_handle<kind::Request>;
    } else if (Link::Vendor::start_replaces_requests && *place_ != value_) {
      *place_ = value_;
    }
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  std::intptr_t* place_;
  CalleeRequest<Link> value_;
};

// Read and never written, as another thread may be waiting on the same variable.
template <class Link>
class In<Link, kind::RequestAddress> : public Converter {
 public:
  explicit In(const Caller<Link, kind::Request>* place) : place_(place) {}
  CalleeRequest<Link>* get() {
    if (place_ == nullptr) return nullptr;
    value_ = inward<Link, kind::Request>(*place_);
    return &value_;
  }

 private:
  const Caller<Link, kind::Request>* place_;
  CalleeRequest<Link> value_;
};

// A few plain requests. Where the widths agree, the back end gets the program's own array.
template <ToBackEnd Link>
class InArray<Link, kind::Request, Path::quick> : public Converter {
 public:
  InArray(const std::intptr_t* requests, int length)
      : requests_(requests), last_(static_cast<unsigned>(length) - 1) {}
  bool ready() {
    if (last_ >= capacity || requests_ == nullptr) [[unlikely]]
      return false;
    std::int64_t i = last_;
    do {
      if (!is_plain_request(requests_[i])) [[unlikely]]
        return false;
      if constexpr (narrow) narrowed_[i] = static_cast<CalleeRequest<Link>>(requests_[i]);
    } while (--i >= 0);
    return true;
  }
  [[nodiscard]] const CalleeRequest<Link>* get() const {
    if constexpr (narrow) {
      return narrowed_.data();
    } else {
      return requests_;
    }
  }

 protected:
  static constexpr int capacity = 16;
  static constexpr bool narrow = sizeof(CalleeRequest<Link>) < sizeof(std::intptr_t);

  const std::intptr_t* requests_;
  std::int64_t last_;
  std::array<CalleeRequest<Link>, narrow ? capacity : 0> narrowed_;
};

template <ToBackEnd Link>
class InArray<Link, kind::Request, Path::general> : public Converter {
 public:
  InArray(const std::intptr_t* requests, int length)
      : requests_(requests), length_(requests == nullptr ? 0 : std::max(length, 0)), converted_(length_) {
    if (!ready()) return;
    if (Kept::alive.load(std::memory_order_relaxed) == 0) [[likely]] {
      free_of_kept_ = vector::requests_to_vendor(requests, converted_.data(), length_, null_request<Link>());
    }
    for (int i = free_of_kept_; i < length_; ++i) converted_[i] = inward<Link, kind::Request>(requests[i]);
  }
  [[nodiscard]] bool ready() const { return converted_.data() != nullptr; }
  [[nodiscard]] const CalleeRequest<Link>* get() const {
    return requests_ == nullptr ? nullptr : converted_.data();
  }

 protected:
  const std::intptr_t* requests_;
  int length_;
  int free_of_kept_ = 0;  // how many leading requests are known not to be kept
  Scratch<CalleeRequest<Link>, 256> converted_;
};

template <class Link, class Kind, Path path, class Completed = Every>
class InOutArray;

template <ToBackEnd Link, Path path, class Completed>
class InOutArray<Link, kind::Request, path, Completed> : public InArray<Link, kind::Request, path> {
 public:
  InOutArray(std::intptr_t* requests, int length, Completed completed = {})
      : InArray<Link, kind::Request, path>(requests, length), completed_(completed) {}

  void done() const {
    if constexpr (Completed::whole_array) {
      if (completed_.any()) update_all();
    } else {
      for (int nth = completed_.count(length()); --nth >= 0;) update(completed_.index(nth));
    }
  }
  void failed(int /*callee_code*/) const { update_all(); }

 private:
  [[nodiscard]] std::intptr_t* requests() const { return const_cast<std::intptr_t*>(this->requests_); }

  [[nodiscard]] int length() const {
    if constexpr (path == Path::quick) {
      return static_cast<int>(this->last_ + 1);
    } else {
      return this->length_;
    }
  }

  void update(std::int64_t i) const {
    if constexpr (path == Path::general) {
      update_request<Link>(requests()[i], this->converted_[i]);
    } else if (this->get()[i] == null_request<Link>()) {
      requests()[i] = null_handle<kind::Request>;
    }
  }

  void update_all() const {
    if constexpr (path == Path::quick) {
      // Starting completes nothing, and a replaced request is already in the program's array.
      if constexpr (std::is_same_v<Completed, Started>) return;
      std::intptr_t* const stored = requests();
      const CalleeRequest<Link>* const now = this->get();
      const CalleeRequest<Link> null = null_request<Link>();
      std::int64_t i = this->last_;
      do {
        if (now[i] == null) [[likely]]
          stored[i] = null_handle<kind::Request>;
      } while (--i >= 0);
    } else if constexpr (Link::Vendor::start_replaces_requests || !std::is_same_v<Completed, Started>) {
      int i =
          vector::requests_to_standard(this->get(), requests(), this->free_of_kept_, null_request<Link>());
      for (; i < this->length_; ++i) update(i);
    }
  }

  [[no_unique_address]] Completed completed_;
};

}  // namespace mpimux::translate
