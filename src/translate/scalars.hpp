// Converters for one number or handle. A null pointer is passed on, for the callee to refuse.
#pragma once

#include "abi/integers.hpp"
#include "translate/link.hpp"

namespace mpimux::translate {

template <class Link, class Kind>
class In : public Converter {
 public:
  explicit In(Caller<Link, Kind> value) : value_(value) {}
  [[nodiscard]] auto get() const { return Link::template inward<Kind>(value_); }
  void done() const {
    if constexpr (OneOf<Kind, kind::RetiredErrorCode>) added_errors<Link>().retire(value_);
  }

 private:
  Caller<Link, Kind> value_;
};

// The callee writes straight into the caller's variable, which is then converted where it stands.
template <class Link, class Kind>
class Out : public Converter {
  static_assert(!Wider<Link, Kind>);

 public:
  explicit Out(Caller<Link, Kind>* place) : place_(place) {}
  [[nodiscard]] auto* get() const { return reinterpret_cast<Callee<Link, Kind>*>(place_); }
  void done() const {
    if (place_ == nullptr) return;  // MPI_T accepts that
    if constexpr (FromStandard<Link> && HandleKind<Kind>) {
      if (!Handles<typename Link::CalleeAbi, Kind>::may_be_predefined(*get())) [[likely]] {
        *place_ = *get();
        return;
      }
    }
    *place_ = outward<Link, Kind>(*get());
  }
  // A failed call may set a handle to null. One that it left alone converts to itself.
  void failed(int /*callee_code*/) const {
    if (HandleKind<Kind> && place_ != nullptr) done();
  }

 private:
  Caller<Link, Kind>* place_;
};

// The callee writes a variable of the adapter's, where the caller's is too small or would not show whether
// it was written.
template <class Link, HandleKind Kind>
requires((FromVendor<Link> && !OneOf<Kind, kind::Request>) || Wider<Link, Kind>) class Out<Link, Kind>
    : public Converter {
 public:
  explicit Out(Caller<Link, Kind>* place) : place_(place) {
    if constexpr (!is_request) value_ = unwritten;
  }
  auto* get() { return place_ == nullptr ? nullptr : &value_; }
  void done() const {
    if constexpr (is_request) {
      *place_ = to_integer(value_);
    } else {
      store_if_written();
    }
  }
  void failed(int /*callee_code*/) const {
    if constexpr (!is_request) store_if_written();
  }

 private:
  // A call that succeeds has made a request, which is never a predefined one. One that fails has made none.
  static constexpr bool is_request = OneOf<Kind, kind::Request>;
  static constexpr auto unwritten = static_cast<Callee<Link, Kind>>(-1);

  void store_if_written() const {
    if (value_ != unwritten) *place_ = outward<Link, Kind>(value_);
  }

  Caller<Link, Kind>* place_;
  Callee<Link, Kind> value_;
};

template <class Link, class Kind, Path = Path::general>
class InOut : public Converter {
 public:
  explicit InOut(Caller<Link, Kind>* place) : place_(place) {}
  auto* get() {
    if (place_ == nullptr) [[unlikely]]
      return static_cast<Callee<Link, Kind>*>(nullptr);
    value_ = inward<Link, Kind>(*place_);
    return &value_;
  }
  void done() const {
    if constexpr (HandleKind<Kind>) {
      if (value_ == null_in<typename Link::CalleeAbi, Kind>()) [[likely]] {
        *place_ = null_in<typename Link::CallerAbi, Kind>();
        return;
      }
    }
    *place_ = outward<Link, Kind>(value_);
  }
  // A value that the callee refused may not convert back to what it was.
  void failed(int /*callee_code*/) const {
    if (place_ != nullptr && value_ != inward<Link, Kind>(*place_)) done();
  }

 private:
  Caller<Link, Kind>* place_;
  Callee<Link, Kind> value_;
};

}  // namespace mpimux::translate
