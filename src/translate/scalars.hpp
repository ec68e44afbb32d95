// Converters for one number or handle. A null pointer is passed on, for the callee to refuse.
#pragma once

#include "abi/integers.hpp"
#include "translate/completion.hpp"
#include "translate/link.hpp"

namespace mpimux::translate {

// For a handle that is not predefined.
template <class Link, class Kind>
Caller<Link, Kind> made_outward(Callee<Link, Kind> handle) {
  if constexpr (!Wider<Link, Kind>) return handle;
  return ToVendor<Link> ? address_to_integer(handle) : to_integer(handle);
}

template <class Link, class Kind>
class In : public Converter {
 public:
  explicit In(Caller<Link, Kind> value) : value_(value) {}
  [[nodiscard]] auto get() const { return Link::template inward<Kind>(value_); }

 private:
  Caller<Link, Kind> value_;
};

template <class Link>
class In<Link, kind::RetiredErrorCode> : public In<Link, kind::ErrorCode> {
 public:
  explicit In(int code) : In<Link, kind::ErrorCode>(code), code_(code) {}
  void done() const { added_errors<Link>().retire(code_); }

 private:
  int code_;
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
requires(!OneOf<Kind, kind::Request> && (FromVendor<Link> || Wider<Link, Kind>)) class Out<Link, Kind>
    : public Converter {
 public:
  explicit Out(Caller<Link, Kind>* place) : place_(place) {}
  auto* get() { return unless_null(place_, &value_); }
  void done() const {
    if (value_ == unwritten) [[unlikely]]
      return;
    if constexpr (ToVendor<Link>) {
      if (!Handles<typename Link::CalleeAbi, Kind>::may_be_predefined(value_)) [[likely]] {
        *place_ = made_outward<Link, Kind>(value_);
        return;
      }
    }
    *place_ = outward<Link, Kind>(value_);
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  static constexpr auto unwritten = static_cast<Callee<Link, Kind>>(-1);

  Caller<Link, Kind>* place_;
  Callee<Link, Kind> value_ = unwritten;
};

template <class Link, class Kind, Path = Path::general, class Completed = Every>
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
