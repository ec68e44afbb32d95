// Converters for the adapters that end in a jump, and so can do nothing after the call. Where one is not
// ready, the returning adapter takes over.
#pragma once

#include "common/jumps.hpp"
#include "translate/requests.hpp"
#include "translate/statuses.hpp"

namespace mpimux::translate {

// Through a pointer that the compiler cannot see through, or it would take the returning adapter in.
template <auto returning, class... Arguments>
int unready_for_jump(Arguments... arguments) {
  auto* adapter = returning;
  asm("" : "+r"(adapter));
  return adapter(arguments...);
}

template <class Link, class Kind>
class BeforeJump;

template <class Link>
class BeforeJump<Link, kind::Status> {
 public:
  explicit BeforeJump(const void* status) : status_(status) {}
  [[nodiscard]] bool ready() const { return is_ignored<Link>(status_); }
  static auto* get() { return ignored_status<Link>(); }

 private:
  const void* status_;
};

// If the call returns at all, it has made a plain request.
template <class Link>
class BeforeJump<Link, kind::Request> {
 public:
  explicit BeforeJump(CallerRequest<Link>* place) : place_(place) {}
  [[nodiscard]] bool ready() const { return !has_upper_half || place_ != nullptr; }
  [[nodiscard]] void* get() const {
    if constexpr (has_upper_half) *place_ = 0;
    return place_;
  }

 private:
  static constexpr bool has_upper_half = sizeof(CalleeRequest<Link>) < sizeof(CallerRequest<Link>);

  CallerRequest<Link>* place_;
};

template <class Link>
bool is_programs_own(Caller<Link, kind::Op> op) {
  if constexpr (FromVendor<Link>) {
    return Handles<typename Link::CallerAbi, kind::Op>::look_up(
               op, [](std::intptr_t) { return 0; }, [] { return 1; }) != 0;
  } else {
    return !is_predefined(op);
  }
}

// The program's own operator could set a handler while the reduction is under way.
template <class Link>
class BeforeJump<Link, kind::Op> {
 public:
  explicit BeforeJump(Caller<Link, kind::Op> op) : op_(op) {}
  [[nodiscard]] bool ready() const {
    if constexpr (is_narrow<typename Link::CallerAbi, kind::Op>) {
      return Handles<typename Link::CallerAbi, kind::Op>::template by_last_byte<typename Link::CalleeAbi>.has(
          op_);
    } else {
      return !is_programs_own<Link>(op_);
    }
  }
  [[nodiscard]] auto get() const { return inward<Link, kind::Op>(op_); }

 private:
  Caller<Link, kind::Op> op_;
};

// In a reduction with a request, it could do so within any later call.
template <class Link, class Kind>
class LastingOperator : public In<Link, Kind> {
 public:
  explicit LastingOperator(Caller<Link, Kind> op) : In<Link, Kind>(op), op_(op) {}
  void done() const {
    if (is_programs_own<Link>(op_)) [[unlikely]]
      stop_jumping();
  }

 private:
  Caller<Link, Kind> op_;
};

}  // namespace mpimux::translate
