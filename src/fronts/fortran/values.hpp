// Converters for handles, statuses, logicals and indices.
#pragma once

#include <utility>

#include "common/intern.hpp"
#include "common/scratch.hpp"
#include "fronts/fortran/converter.hpp"
#include "requests/lifetime.hpp"
#include "translate/vector.hpp"

namespace mpimux::fortran {

// For an argument that needs no work after the call.
template <class Value>
class Given : public Converter {
 public:
  explicit Given(Value value) : value_(value) {}
  [[nodiscard]] Value get() const { return value_; }

 private:
  Value value_;
};

template <class Kind>
inline constexpr bool is_integer = sizeof(CHandle<Kind>) == sizeof(int);

template <class Kind>
class HandleIn : public Converter {
 public:
  explicit HandleIn(void* handle) : handle_(handle) {}
  [[nodiscard]] CHandle<Kind> get() const { return Dialect::to_c<Kind>(at(handle_)); }

 private:
  void* handle_;
};

// What no call returns, so that an output that was not written is left alone.
inline constexpr std::intptr_t unwritten = -1;

template <class Kind, bool reads>
class WrittenHandle : public Converter {
 public:
  explicit WrittenHandle(void* handle) : handle_(handle) {}
  void* get() {
    if constexpr (is_integer<Kind>) return handle_;
    value_ = reads ? Dialect::to_c<Kind>(at(handle_)) : unwritten;
    return &value_;
  }
  void done(int /*code*/) const {
    if (!is_integer<Kind> && (reads || value_ != unwritten)) at(handle_) = Dialect::to_fortran<Kind>(value_);
  }

 private:
  void* handle_;
  std::intptr_t value_;
};

template <class Kind>
using HandleOut = WrittenHandle<Kind, false>;
template <class Kind>
using HandleInOut = WrittenHandle<Kind, true>;

struct RequestAddress : HandleInOut<kind::Request> {
  using WrittenHandle::WrittenHandle;
  static void done(int /*code*/) {}
};

template <class Kind, bool reads, bool writes>
class HandleArray : public Converter {
 public:
  HandleArray(void* handles, std::int64_t length)
      : handles_(static_cast<int*>(handles)), length_(length), converted_(is_integer<Kind> ? 0 : length) {
    if (is_integer<Kind> || refusal() != MPI_SUCCESS) return;
    auto* const converted = converted_.data();
    std::int64_t i = 0;
    if constexpr (has_vector_loops) {
      if (length >= 8)
        i = translate::vector::requests_inward(static_cast<const std::uint32_t*>(handles), converted, length,
                                               null, std::intptr_t{null});
    }
    for (; i < length; ++i)
      converted[i] = reads ? Dialect::to_c<Kind>(static_cast<const int*>(handles)[i]) : unwritten;
  }
  [[nodiscard]] int refusal() const {
    return !is_integer<Kind> && converted_.data() == nullptr ? MPI_ERR_NO_MEM : MPI_SUCCESS;
  }
  [[nodiscard]] void* get() const {
    return is_integer<Kind> ? static_cast<void*>(handles_) : converted_.data();
  }
  void done(int /*code*/) const {
    if (!writes || is_integer<Kind>) return;
    int* const handles = handles_;
    const auto* const converted = converted_.data();
    std::int64_t i = 0;
    if constexpr (has_vector_loops) {
      if (length_ >= 8)
        i = translate::vector::requests_outward(converted, reinterpret_cast<std::uint32_t*>(handles), length_,
                                                std::intptr_t{null}, null);
    }
    for (const std::int64_t length = length_; i < length; ++i) {
      if (reads || converted[i] != unwritten) handles[i] = Dialect::to_fortran<Kind>(converted[i]);
    }
  }

 private:
  static constexpr bool has_vector_loops =
      reads && std::is_same_v<Kind, kind::Request> && std::is_same_v<Dialect::Abi, abi::Standard>;
  static constexpr std::uint32_t null = Kind::constants[0].standard;

  int* handles_;
  std::int64_t length_;
  Scratch<std::intptr_t, 256> converted_;
};

template <class Kind>
using HandleInArray = HandleArray<Kind, true, false>;
template <class Kind>
using HandleOutArray = HandleArray<Kind, false, true>;
template <class Kind>
using HandleInOutArray = HandleArray<Kind, true, true>;

// A call that leaves one request changed at most, the one at a Fortran index that is already converted.
template <class Kind>
class HandleOneOfArray : public HandleInArray<Kind> {
 public:
  HandleOneOfArray(void* handles, std::int64_t length, const void* index)
      : HandleInArray<Kind>(handles, length),
        handles_(static_cast<int*>(handles)),
        length_(length),
        index_(static_cast<const int*>(index)) {}
  void done(int code) const {
    if constexpr (!is_integer<Kind>) {
      const auto* converted = static_cast<const std::intptr_t*>(this->get());
      const bool all = code != MPI_SUCCESS;
      for (std::int64_t i = all ? 0 : *index_ - 1; i >= 0 && i < (all ? length_ : *index_); ++i)
        handles_[i] = Dialect::to_fortran<Kind>(converted[i]);
    }
  }

 private:
  int* handles_;
  std::int64_t length_;
  const int* index_;
};

// An array that the MPI may read until its request is gone.
template <class Kind>
class HandleInRequestArray : public Converter {
 public:
  HandleInRequestArray(void* handles, std::int64_t length, void* request, bool persistent)
      : handles_(handles), request_(request), persistent_(persistent) {
    if constexpr (!is_integer<Kind>) {
      memory_ = requests::RequestArrays::make(std::max<std::int64_t>(length, 1) * sizeof(std::intptr_t));
      if (memory_ == nullptr) return;
      auto* const converted = memory_->data<std::intptr_t>();
      converted[0] = 0;
      for (std::int64_t i = 0; i < length; ++i)
        converted[i] = Dialect::to_c<Kind>(static_cast<int*>(handles)[i]);
    }
  }
  [[nodiscard]] int refusal() const {
    return !is_integer<Kind> && memory_ == nullptr ? MPI_ERR_NO_MEM : MPI_SUCCESS;
  }
  [[nodiscard]] void* get() const { return is_integer<Kind> ? handles_ : memory_->data<void>(); }
  void done(int code) {
    if (!is_integer<Kind> && code == MPI_SUCCESS)
      requests::RequestArrays::leave_to(standard<kind::Request>(request_), persistent_, std::move(memory_));
  }

 private:
  void *handles_, *request_;
  bool persistent_;
  std::unique_ptr<requests::RequestArrays> memory_;
};

// A status has one layout in Fortran and in C.
struct Status : Given<void*> {
  explicit Status(void* status, std::int64_t /*length*/ = 1)
      : Given(Dialect::ignores_status(status)
                  ? reinterpret_cast<void*>(Dialect::from_standard<kind::Status>(0))
                  : status) {}
};

struct ErrorCodes : Given<void*> {
  ErrorCodes(void* codes, MPI_Count (* /*length*/)())
      : Given(Dialect::ignores_errcodes(codes) ? nullptr : codes) {}
};

struct Weights : Given<std::intptr_t> {
  explicit Weights(void* weights)
      : Given(Dialect::is_unweighted(weights)
                  ? Dialect::from_standard<kind::Weights>(reinterpret_cast<std::intptr_t>(MPI_UNWEIGHTED))
              : Dialect::is_weights_empty(weights)
                  ? Dialect::from_standard<kind::Weights>(reinterpret_cast<std::intptr_t>(MPI_WEIGHTS_EMPTY))
                  : reinterpret_cast<std::intptr_t>(weights)) {}
};

struct KeyvalIn : Given<int> {
  explicit KeyvalIn(void* keyval) : Given(Dialect::keyval_to_c(at(keyval))) {}
};
using KeyvalOut = Given<void*>;
using KeyvalInOut = Given<void*>;

struct LogicalIn : Given<int> {
  explicit LogicalIn(void* flag) : Given(at(flag) != 0 ? 1 : 0) {}
};

struct LogicalInArray : Given<void*> {
  LogicalInArray(void* flags, std::int64_t /*length*/) : Given(flags) {}
};

// True is any number but 0 in C, and only 1 in Fortran.
class LogicalOutArray : public Given<int*> {
 public:
  explicit LogicalOutArray(void* flags, std::int64_t length = 1)
      : Given(static_cast<int*>(flags)), length_(length) {}
  void done(int /*code*/) const {
    for (std::int64_t i = 0; i < length_; ++i) {
      // True first and alone, so that a converter that asks for it next shares the test.
      if (get()[i] == 1) [[likely]]
        continue;
      asm("");
      if (get()[i] != 0) [[unlikely]]
        get()[i] = 1;
    }
  }

 private:
  std::int64_t length_;
};
using LogicalOut = LogicalOutArray;

// Fortran counts from one. MPI_UNDEFINED is negative, and stays.
class IndexOutArray : public Given<int*> {
 public:
  IndexOutArray(void* indices, std::int64_t /*room*/, const int* count)
      : Given(static_cast<int*>(indices)), count_(count) {}
  void done(int code) const {
    if (code != MPI_SUCCESS && Dialect::to_standard<kind::ErrorCode>(code) != MPI_ERR_IN_STATUS) return;
    for (int i = 0; i < *count_; ++i) ++get()[i];
  }

 private:
  const int* count_;
};

struct IndexOut : Given<int*> {
  explicit IndexOut(void* index) : Given(&(at(index) = MPI_UNDEFINED)) {}
  void done(int /*code*/) const {
    if (*get() >= 0) ++*get();
  }
};

}  // namespace mpimux::fortran
