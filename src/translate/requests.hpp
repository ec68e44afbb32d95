// Converters for the requests that a call makes, starts, completes or inspects.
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

// The null request is the only predefined one. Any other is plain, and differs between ABIs only in width.
template <class Link>
struct Requests {
  static CallerRequest<Link> callers_null() { return null_in<typename Link::CallerAbi, kind::Request>(); }
  static CalleeRequest<Link> callees_null() { return null_in<typename Link::CalleeAbi, kind::Request>(); }

  // An integer that is not direct is rare, and takes the general path.
  static bool is_plain(CallerRequest<Link> request) {
    if constexpr (Wider<Link, kind::Request> && ToVendor<Link>) return is_direct(request);
    return request != callers_null();
  }
  static CalleeRequest<Link> plain_inward(CallerRequest<Link> request) {
    if constexpr (!Wider<Link, kind::Request>) return request;
    return ToVendor<Link> ? from_direct(request) : from_integer(static_cast<int>(request));
  }

  // Stores what became of a request. One that the callee left alone is not written.
  template <class Completed>
  [[gnu::always_inline]] static void update(CallerRequest<Link>& request, CalleeRequest<Link> now) {
    // A start completes nothing, and may replace a request. Any other call can only end one.
    if constexpr (!std::is_same_v<Completed, Started>) {
      if (now == callees_null()) [[likely]]
        request = callers_null();
    } else if (may_be_replaced && now != inward<Link, kind::Request>(request)) [[unlikely]] {
      request = outward<Link, kind::Request>(now);
    }
  }

  static constexpr bool may_be_replaced = Link::CalleeAbi::start_replaces_requests;
};

// A call that succeeds has made a request, which is a plain one.
template <class Link>
requires(!Wider<Link, kind::Request>) class Out<Link, kind::Request> : public Converter {
 public:
  explicit Out(CallerRequest<Link>*& place) : place_(place) {}
  [[nodiscard]] auto* get() const { return reinterpret_cast<CalleeRequest<Link>*>(place_); }
  void done() const {
    if constexpr (sizeof(CalleeRequest<Link>) < sizeof(CallerRequest<Link>))
      reinterpret_cast<std::uint32_t*>(read_again(place_))[1] = 0;
  }
  void failed(int /*callee_code*/) const {
    auto* place = read_again(place_);
    if (place != nullptr && *reinterpret_cast<CalleeRequest<Link>*>(place) == Requests<Link>::callees_null())
      *place = Requests<Link>::callers_null();
  }

 private:
  CallerRequest<Link>*& place_;
};

// The same, where the caller's variable is too small for it. A call that fails has made none.
template <class Link>
requires Wider<Link, kind::Request>
class Out<Link, kind::Request> : public Converter {
 public:
  explicit Out(CallerRequest<Link>* place) : place_(place) {}
  auto* get() { return unless_null(place_, &value_); }
  void done() const {
    const auto request = made_outward<Link, kind::Request>(value_);
    *read_again(place_) = request;
  }

 private:
  CallerRequest<Link>* place_;
  CalleeRequest<Link> value_;
};

template <class Link, Path path, class Completed>
class InOut<Link, kind::Request, path, Completed> : public Converter {
 public:
  explicit InOut(CallerRequest<Link>* place, Completed /*completed*/ = {}) : place_(place) {}
  bool ready() {
    if constexpr (path == Path::general) return true;
    if (place_ == nullptr || !Requests<Link>::is_plain(*place_)) return false;
    value_ = Requests<Link>::plain_inward(*place_);
    return true;
  }
  CalleeRequest<Link>* get() {
    if constexpr (path == Path::quick) return &value_;
    if (place_ == nullptr) return nullptr;
    value_ = inward<Link, kind::Request>(*place_);
    return &value_;
  }
  void done() const {
    if (path == Path::quick || place_ != nullptr) Requests<Link>::template update<Completed>(*place_, value_);
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  CallerRequest<Link>* place_;
  CalleeRequest<Link> value_;
};

// Read and never written, as another thread may be waiting on the same variable.
template <class Link>
class In<Link, kind::RequestAddress> : public Converter {
 public:
  explicit In(const CallerRequest<Link>* place) : place_(place) {}
  CalleeRequest<Link>* get() {
    if (place_ == nullptr) return nullptr;
    value_ = inward<Link, kind::Request>(*place_);
    return &value_;
  }

 private:
  const CallerRequest<Link>* place_;
  CalleeRequest<Link> value_;
};

// A few plain requests. Where the widths agree, the callee gets the program's own array.
template <class Link>
class InArray<Link, kind::Request, Path::quick> : public Converter {
 public:
  InArray(const CallerRequest<Link>* requests, int length)
      : requests_(requests), last_(static_cast<unsigned>(length) - 1) {}
  template <bool may_be_null = true>
  bool ready() {
    if (last_ >= capacity || requests_ == nullptr) [[unlikely]]
      return false;
    return for_each([&, requests = requests_](unsigned i) {
      if (may_be_null && !Requests<Link>::is_plain(requests[i])) return false;
      if constexpr (copies) copy_[i] = Requests<Link>::plain_inward(requests[i]);
      return true;
    });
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

  [[nodiscard]] int length() const { return static_cast<int>(last_ + 1); }

  // Until `visit` returns false. Unrolled, since for so few a loop's own instructions count.
  template <class Visit>
  [[gnu::always_inline]] bool for_each(Visit visit) const {
#pragma GCC unroll 16
    for (unsigned i = 0; i < capacity; ++i) {
      if (!visit(i)) [[unlikely]]
        return false;
      if (i == last_) return true;
    }
    return false;
  }

  const CallerRequest<Link>* requests_;
  unsigned last_;
  std::array<CalleeRequest<Link>, copies ? capacity : 0> copy_;
};

template <class Link>
class InArray<Link, kind::Request, Path::general> : public Converter {
 public:
  InArray(const CallerRequest<Link>* requests, int length)
      : requests_(requests), length_(requests == nullptr ? 0 : std::max(length, 0)), converted_(length_) {
    if (!ready()) return;
    CalleeRequest<Link>* const converted = converted_.data();
    std::int64_t i = vector::requests_inward(requests, converted, length_, Requests<Link>::callers_null(),
                                             Requests<Link>::callees_null());
    for (const std::int64_t end = length_; i < end; ++i)
      converted[i] = inward<Link, kind::Request>(requests[i]);
  }
  [[nodiscard]] bool ready() const { return converted_.data() != nullptr; }
  [[nodiscard]] const CalleeRequest<Link>* get() const {
    return requests_ == nullptr ? nullptr : converted_.data();
  }

 protected:
  [[nodiscard]] int length() const { return length_; }

  const CallerRequest<Link>* requests_;
  int length_;
  Scratch<CalleeRequest<Link>> converted_;
};

template <class Link, class Kind, Path path, class Completed = Every>
class InOutArray;

template <class Link, Path path, class Completed>
class InOutArray<Link, kind::Request, path, Completed> : public InArray<Link, kind::Request, path> {
 public:
  InOutArray(CallerRequest<Link>* requests, int length, Completed completed = {})
      : InArray<Link, kind::Request, path>(requests, length), completed_(completed) {}

  bool ready() {
    using Base = InArray<Link, kind::Request, path>;
    // A start refuses the null request, and MPICH refuses the standard's as it is.
    if constexpr (path == Path::quick && starts && FromStandard<Link> &&
                  is_narrow<typename Link::CalleeAbi, kind::Request>) {
      return Base::template ready<false>();
    } else {
      return Base::ready();
    }
  }

  void done() const {
    if constexpr (Completed::whole_array) {
      if (completed_.any()) update_all();
    } else {
      for (int nth = completed_.count(this->length()); --nth >= 0;) note_end(completed_.index(nth));
    }
  }
  void failed(int /*callee_code*/) const { update_all(); }

 private:
  static constexpr bool starts = std::is_same_v<Completed, Started>;

  [[nodiscard]] auto* requests() const { return const_cast<CallerRequest<Link>*>(this->requests_); }

  void note_end(std::int64_t i) const {
    if (this->get()[i] == Requests<Link>::callees_null()) requests()[i] = Requests<Link>::callers_null();
  }

  [[gnu::noinline]] static void note_replacements(CallerRequest<Link>* stored, const CalleeRequest<Link>* now,
                                                  std::int64_t length) {
    for (std::int64_t i = 0; i < length; ++i) Requests<Link>::template update<Started>(stored[i], now[i]);
  }

  void update_all() const {
    if constexpr (starts && !Requests<Link>::may_be_replaced) return;
    auto* const stored = requests();
    const CalleeRequest<Link>* const now = this->get();
    const CalleeRequest<Link> null = Requests<Link>::callees_null();
    if constexpr (path == Path::quick) {
      if constexpr (starts && !InOutArray::copies) return;
      const CallerRequest<Link> callers_null = Requests<Link>::callers_null();
      const bool is_done = this->for_each([&](unsigned i) {
        if constexpr (starts) return now[i] == Requests<Link>::plain_inward(stored[i]);
        if (now[i] == null) stored[i] = callers_null;
        return true;
      });
      if (starts && !is_done) note_replacements(stored, now, this->length());
    } else if constexpr (starts) {
      note_replacements(stored, now, this->length_);
    } else {
      int i = vector::requests_outward(now, stored, this->length_, null, Requests<Link>::callers_null());
      for (; i < this->length_; ++i) Requests<Link>::template update<Completed>(stored[i], now[i]);
    }
  }

  [[no_unique_address]] Completed completed_;
};

}  // namespace mpimux::translate
