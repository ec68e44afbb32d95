// Converters for the requests that a call to a back end starts, completes or inspects.
#pragma once

#include "translate/arrays.hpp"
#include "translate/completion.hpp"
#include "translate/scalars.hpp"
#include "translate/vector.hpp"

namespace mpimux::translate {

template <class Link>
using CalleeRequest = Callee<Link, kind::Request>;

template <class Link>
using CallerRequest = Caller<Link, kind::Request>;

template <ToBackEnd Link>
CalleeRequest<Link> null_request() {
  return Handles<typename Link::Vendor, kind::Request>::null();
}

// The back end's request for one in the standard ABI.
template <ToBackEnd Link>
CalleeRequest<Link> real_request(std::intptr_t request) {
  return to_vendor<typename Link::Vendor, kind::Request>(request);
}

// Stores what became of a request, which was `before` in the standard ABI. One that the back end left alone
// is not written.
template <ToBackEnd Link>
[[gnu::always_inline]] inline void update_request(CallerRequest<Link>& request, std::intptr_t before,
                                                  CalleeRequest<Link> now) {
  if (now == null_request<Link>() ? before == null_handle<kind::Request> : now == real_request<Link>(before))
    return;
  if (now == null_request<Link>()) [[likely]] {
    request = null_handle<kind::Request>;
    if (Kept::marks(before)) [[unlikely]]
      Kept::release(before);
  } else if (Kept::marks(before)) {
    Kept::real_request(before) = now;
  } else {
    request = Link::narrow(now);
  }
}

// A call that succeeds has made a request, which is never a predefined one.
template <ToBackEnd Link>
requires(!Wider<Link, kind::Request>) class Out<Link, kind::Request> : public Converter {
 public:
  explicit Out(CallerRequest<Link>*& place) : place_(place) {}
  [[nodiscard]] auto* get() const { return reinterpret_cast<CalleeRequest<Link>*>(place_); }
  void done() const {
    if constexpr (sizeof(CalleeRequest<Link>) < sizeof(CallerRequest<Link>))
      reinterpret_cast<std::uint32_t*>(read_again())[1] = 0;
  }
  void failed(int /*callee_code*/) const {
    auto* place = read_again();
    if (place != nullptr && *reinterpret_cast<CalleeRequest<Link>*>(place) == null_request<Link>())
      *place = null_handle<kind::Request>;
  }

 private:
  // The argument is mostly on the stack, and reading it there again is cheaper than saving a register.
  [[nodiscard]] CallerRequest<Link>* read_again() const {
    asm("" : "+m"(place_));
    return place_;
  }

  CallerRequest<Link>*& place_;
};

template <ToBackEnd Link, Path path>
class InOut<Link, kind::Request, path> : public Converter {
 public:
  explicit InOut(CallerRequest<Link>* place) : place_(place) {}
  [[nodiscard]] bool ready() const {
    return path == Path::general || (place_ != nullptr && Link::is_plain(*place_));
  }
  CalleeRequest<Link>* get() {
    if (place_ == nullptr) return nullptr;
    if constexpr (path == Path::quick) {
      value_ = Link::plain(*place_);
    } else {
      value_ = real_request<Link>(before_ = Link::template widen<kind::Request>(*place_));
    }
    return &value_;
  }
  void done() const {
    if constexpr (path == Path::general) {
      if (place_ != nullptr) update_request<Link>(*place_, before_, value_);
    } else if (value_ == null_request<Link>()) {
      *place_ = null_handle<kind::Request>;
    } else if (Link::Vendor::start_replaces_requests && Link::plain(*place_) != value_) [[unlikely]] {
      *place_ = Link::narrow(value_);
    }
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  CallerRequest<Link>* place_;
  CalleeRequest<Link> value_;
  std::intptr_t before_;  // only on the general path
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
  InArray(const CallerRequest<Link>* requests, int length)
      : requests_(requests), last_(static_cast<unsigned>(length) - 1) {}
  bool ready() {
    if (last_ >= capacity || requests_ == nullptr) [[unlikely]]
      return false;
    std::int64_t i = last_;
    do {
      if (!Link::is_plain(requests_[i])) [[unlikely]]
        return false;
      if constexpr (copies) copy_[i] = Link::plain(requests_[i]);
    } while (--i >= 0);
    return true;
  }
  [[nodiscard]] const CalleeRequest<Link>* get() const {
    if constexpr (copies) {
      return copy_.data();
    } else {
      return requests_;
    }
  }

 protected:
  static constexpr int capacity = 16;
  static constexpr bool copies = sizeof(CalleeRequest<Link>) != sizeof(CallerRequest<Link>);

  const CallerRequest<Link>* requests_;
  std::int64_t last_;
  std::array<CalleeRequest<Link>, copies ? capacity : 0> copy_;
};

template <ToBackEnd Link>
class InArray<Link, kind::Request, Path::general> : public Converter {
 public:
  InArray(const CallerRequest<Link>* requests, int length)
      : requests_(requests), length_(requests == nullptr ? 0 : std::max(length, 0)), converted_(length_) {
    if (!ready()) return;
    std::int64_t i = 0;
    CalleeRequest<Link>* const converted = converted_.data();
    if (Kept::alive.load(std::memory_order_relaxed) == 0) [[likely]] {
      free_of_kept_ = length_;
      i = vector::requests_to_vendor(requests, converted, length_, null_request<Link>());
    }
    for (const std::int64_t end = length_; i < end; ++i)
      converted[i] = inward<Link, kind::Request>(requests[i]);
  }
  [[nodiscard]] bool ready() const { return converted_.data() != nullptr; }
  [[nodiscard]] const CalleeRequest<Link>* get() const {
    return requests_ == nullptr ? nullptr : converted_.data();
  }

 protected:
  const CallerRequest<Link>* requests_;
  int length_;
  int free_of_kept_ = 0;  // how many leading requests are known not to be kept
  Scratch<CalleeRequest<Link>, 256> converted_;
};

template <class Link, class Kind, Path path, class Completed = Every>
class InOutArray;

template <ToBackEnd Link, Path path, class Completed>
class InOutArray<Link, kind::Request, path, Completed> : public InArray<Link, kind::Request, path> {
 public:
  InOutArray(CallerRequest<Link>* requests, int length, Completed completed = {})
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
  [[nodiscard]] auto* requests() const { return const_cast<CallerRequest<Link>*>(this->requests_); }

  [[nodiscard]] int length() const {
    if constexpr (path == Path::quick) {
      return static_cast<int>(this->last_ + 1);
    } else {
      return this->length_;
    }
  }

  void update(std::int64_t i) const {
    if constexpr (path == Path::general) {
      update_request<Link>(requests()[i], Link::template widen<kind::Request>(requests()[i]),
                           this->converted_[i]);
    } else if (this->get()[i] == null_request<Link>()) {
      requests()[i] = null_handle<kind::Request>;
    }
  }

  void update_all() const {
    if constexpr (path == Path::quick) {
      // Starting completes nothing. A request that it replaces is in the program's array, unless that was
      // copied.
      constexpr bool starts = std::is_same_v<Completed, Started>;
      if constexpr (starts && !(Link::Vendor::start_replaces_requests && InOutArray::copies)) return;
      auto* const stored = requests();
      const CalleeRequest<Link>* const now = this->get();
      const CalleeRequest<Link> null = null_request<Link>();
      std::int64_t i = this->last_;
      do {
        if constexpr (starts) {
          if (now[i] != Link::plain(stored[i])) [[unlikely]]
            stored[i] = outward<Link, kind::Request>(now[i]);
        } else if (now[i] == null) [[likely]] {
          stored[i] = null_handle<kind::Request>;
        }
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
