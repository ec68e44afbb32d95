// Converters for arrays of numbers and handles. The program's own arrays are only read.
#pragma once

#include "common/scratch.hpp"
#include "requests/lifetime.hpp"
#include "translate/completion.hpp"
#include "translate/link.hpp"

namespace mpimux::translate {

template <class Link, class Kind, Path = Path::general>
class InArray : public Converter {
 public:
  InArray(const Caller<Link, Kind>* values, std::int64_t length)
      : given_(values != nullptr), converted_(given_ ? length : 0) {
    if (!given_ || !ready()) return;
    auto* const converted = converted_.data();
    for (std::int64_t i = 0; i < length; ++i) converted[i] = inward<Link, Kind>(values[i]);
  }
  [[nodiscard]] bool ready() const { return converted_.data() != nullptr; }
  [[nodiscard]] auto* get() const { return given_ ? converted_.data() : nullptr; }

 private:
  bool given_;
  Scratch<Callee<Link, Kind>> converted_;
};

// Entries that the callee does not write keep the caller's values.
template <class Link, class Kind, Path = Path::general, class Completed = Every>
class OutArray : public Converter {
 public:
  OutArray(Caller<Link, Kind>* values, std::int64_t length)
      : values_(values), length_(values == nullptr ? 0 : length), written_(length_) {
    if (ready()) std::fill_n(written_.data(), length_, unwritten);
  }
  [[nodiscard]] bool ready() const { return written_.data() != nullptr; }
  [[nodiscard]] auto* get() const { return values_ == nullptr ? nullptr : written_.data(); }
  void done() const {
    for (std::int64_t i = 0; i < length_; ++i) {
      if (written_[i] != unwritten) values_[i] = outward<Link, Kind>(written_[i]);
    }
  }

 private:
  static constexpr auto unwritten = static_cast<Callee<Link, Kind>>(meaningless);

  Caller<Link, Kind>* values_;
  std::int64_t length_;
  Scratch<Callee<Link, Kind>> written_;
};

// How many error codes a spawn fills is known only once it has begun. So the callee writes the program's own
// array.
template <class Link>
class OutArray<Link, kind::SpawnErrorCode> : public Converter {
 public:
  OutArray(int* codes, MPI_Count (*length)()) : codes_(codes), length_(length) {}
  [[nodiscard]] int* get() const { return codes_; }
  void done() const {
    for (MPI_Count i = codes_ == nullptr ? 0 : length_(); --i >= 0;)
      codes_[i] = outward<Link, kind::ErrorCode>(codes_[i]);
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  int* codes_;
  MPI_Count (*length_)();
};

// An array that the callee may read until its request is gone.
template <class Link, class Kind>
class RequestArray : public Converter {
 public:
  RequestArray(const Caller<Link, Kind>* values, std::int64_t length,
               const Caller<Link, kind::Request>* request, bool persistent)
      : given_(values != nullptr),
        persistent_(persistent),
        request_(request),
        memory_(
            requests::RequestArrays::make(std::max<std::int64_t>(length, 1) * sizeof(Callee<Link, Kind>))) {
    if (!given_ || !ready()) return;
    auto* const converted = get();
    converted[0] = {};
    for (std::int64_t i = 0; i < length; ++i) converted[i] = inward<Link, Kind>(values[i]);
  }

  [[nodiscard]] bool ready() const { return memory_ != nullptr; }
  [[nodiscard]] auto* get() const { return given_ ? memory_->template data<Callee<Link, Kind>>() : nullptr; }
  // One attachment costs less than two. The call's last array is done first.
  void share_request_with(RequestArray& earlier) { earlier_ = &earlier; }
  void done() {
    if (earlier_ != nullptr) {
      earlier_->memory_->next = std::move(memory_);
      return;
    }
    requests::RequestArrays::leave_to(standard<Link, kind::Request>(*request_), persistent_,
                                      std::move(memory_));
  }

 private:
  bool given_, persistent_;
  const Caller<Link, kind::Request>* request_;
  std::unique_ptr<requests::RequestArrays> memory_;
  RequestArray* earlier_ = nullptr;
};

}  // namespace mpimux::translate
