// Converters for the statuses of a caller with the standard ABI.
//
// The back end's whole status lives in the last bytes of the standard one. So the count and the
// cancellation flag are never converted, and only the source, tag and error code are.
#pragma once

#include <climits>
#include <cstring>

#include "common/hidden_status.hpp"
#include "translate/arrays.hpp"
#include "translate/scalars.hpp"
#include "translate/vector.hpp"

namespace mpimux::translate {

template <class Link>
using CalleeStatus = typename Link::CalleeAbi::Status;

template <class Link>
inline constexpr std::size_t status_offset = sizeof(MPI_Status) - sizeof(CalleeStatus<Link>);

// Open MPI's status is four bytes too long: its source lies on the standard's MPI_ERROR.
template <class Link>
inline constexpr bool covers_error = status_offset<Link> < offsetof(MPI_Status, MPI_internal);

template <class Link>
CalleeStatus<Link>* inner_status(const MPI_Status* status) {
  return vendor_status<typename Link::CalleeAbi>(status);
}

template <class Link>
auto* ignored_status() {
  if constexpr (ToVendor<Link>) {
    return reinterpret_cast<CalleeStatus<Link>*>(
        (kind::Status::constants[0].*Link::CalleeAbi::column).number);
  } else {
    return MPI_STATUS_IGNORE;
  }
}

// A status's source and tag, which every ABI has side by side.
class Envelope {
 public:
  explicit Envelope(const auto& status) { std::memcpy(&both_, &status.MPI_SOURCE, sizeof both_); }
  void store_in(auto& status) const { std::memcpy(&status.MPI_SOURCE, &both_, sizeof both_); }

  // Neither is a constant that needs converting.
  [[nodiscard]] bool is_ordinary() const { return (both_ & 0x8000000080000000) == 0; }
  [[nodiscard]] int source() const { return static_cast<int>(both_); }
  [[nodiscard]] int tag() const { return static_cast<int>(both_ >> 32); }

 private:
  std::uint64_t both_;
};

// Leaves MPI_ERROR alone, but in an empty status.
template <class Link>
void status_to_standard(const CalleeStatus<Link>& from, MPI_Status& to) {
  const int error = to.MPI_ERROR;
  *inner_status<Link>(&to) = from;
  to.MPI_SOURCE = outward<Link, kind::Rank>(from.MPI_SOURCE);
  to.MPI_TAG = outward<Link, kind::Tag>(from.MPI_TAG);
  to.MPI_ERROR = error;
  clear_error_if_empty<typename Link::CalleeAbi>(to);
}

template <class Link>
CalleeStatus<Link> status_to_vendor(const MPI_Status& from) {
  CalleeStatus<Link> to = *inner_status<Link>(&from);
  to.MPI_SOURCE = inward<Link, kind::Rank>(from.MPI_SOURCE);
  to.MPI_TAG = inward<Link, kind::Tag>(from.MPI_TAG);
  to.MPI_ERROR = inward<Link, kind::ErrorCode>(from.MPI_ERROR);
  return to;
}

// For calls that use only the count and the cancellation flag.
template <FromStandard Link>
class In<Link, kind::Status> : public Converter {
 public:
  explicit In(const MPI_Status* status) : status_(status) {}
  [[nodiscard]] auto* get() const { return status_ == nullptr ? nullptr : inner_status<Link>(status_); }

 private:
  const MPI_Status* status_;
};

template <FromStandard Link>
class InOut<Link, kind::Status> : public In<Link, kind::Status> {
  using In<Link, kind::Status>::In;
};

// For calls that read or set one public field.
template <FromStandard Link>
class In<Link, kind::StatusFields> : public Converter {
 public:
  explicit In(const MPI_Status* status) : status_(status) {
    if (status != nullptr) converted_ = status_to_vendor<Link>(*status);
  }
  auto* get() { return status_ == nullptr ? nullptr : &converted_; }

 private:
  const MPI_Status* status_;
  CalleeStatus<Link> converted_{};
};

template <class Link>
class InOut<Link, kind::StatusFields> : public Converter {
 public:
  explicit InOut(Caller<Link, kind::Status>* status) : status_(status) {
    set_.MPI_SOURCE = set_.MPI_TAG = set_.MPI_ERROR = INT_MIN;
  }
  auto* get() { return status_ == nullptr ? nullptr : &set_; }
  void done() const {
    if (set_.MPI_SOURCE != INT_MIN) status_->MPI_SOURCE = outward<Link, kind::Rank>(set_.MPI_SOURCE);
    if (set_.MPI_TAG != INT_MIN) status_->MPI_TAG = outward<Link, kind::Tag>(set_.MPI_TAG);
    if (set_.MPI_ERROR != INT_MIN) status_->MPI_ERROR = outward<Link, kind::ErrorCode>(set_.MPI_ERROR);
  }

 private:
  Caller<Link, kind::Status>* status_;
  CalleeStatus<Link> set_{};
};

template <FromStandard Link>
class Out<Link, kind::Status> : public Converter {
 public:
  explicit Out(MPI_Status*& status) : status_(status), is_given_(status != nullptr) {}

  CalleeStatus<Link>* get() {
    if (!is_given_) return ignored_status<Link>();
    if constexpr (covers_error<Link>) error_ = status_->MPI_ERROR;
    auto* inner = inner_status<Link>(status_);
    // One store marks the tag and the error code beside it as not written.
    const std::int64_t marks = unwritten;
    std::memcpy(&inner->MPI_TAG, &marks, sizeof marks);
    return inner;
  }

  void done() const {
    if (!is_given_) return;
    MPI_Status* const status = read_again(status_);
    const Envelope envelope(*inner_status<Link>(status));
    if constexpr (covers_error<Link>) status->MPI_ERROR = error_;
    if (envelope.is_ordinary()) [[likely]] {
      envelope.store_in(*status);
    } else {
      convert_constants(*status, envelope);
    }
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  static constexpr int unwritten = INT_MIN;

  [[gnu::noinline]] static void convert_constants(MPI_Status& status, Envelope envelope) {
    if (envelope.tag() == unwritten) return;
    status.MPI_SOURCE = outward<Link, kind::Rank>(envelope.source());
    status.MPI_TAG = outward<Link, kind::Tag>(envelope.tag());
    clear_error_if_empty<typename Link::CalleeAbi>(status);
  }

  MPI_Status*& status_;
  bool is_given_;
  int error_;
};

// MPICH spells MPI_STATUS_IGNORE as 1, and Open MPI as 0.
template <class Link>
bool is_ignored(const void* status) {
  return reinterpret_cast<std::uintptr_t>(status) <= (FromVendor<Link> ? 1 : 0);
}

template <class Link, class Completed>
class OutArray<Link, kind::Status, Path::quick, Completed> : public Converter {
 public:
  OutArray(const void* statuses, int /*length*/, Completed /*completed*/ = {}) : statuses_(statuses) {}
  [[nodiscard]] bool ready() const { return is_ignored<Link>(statuses_); }
  static auto* get() { return ignored_status<Link>(); }

 private:
  const void* statuses_;
};

template <FromStandard Link, Path path, class Completed>
requires(path != Path::quick) class OutArray<Link, kind::Status, path, Completed> : public Converter {
 public:
  OutArray(MPI_Status* statuses, int length, Completed completed = {})
      : statuses_(statuses),
        length_(is_short || statuses != MPI_STATUSES_IGNORE ? std::max(length, 0) : 0),
        completed_(completed),
        written_(is_short ? 0 : length_ + std::int64_t{1}) {}

  // The status of a send is left mostly unwritten, and should not show what was on the stack.
  bool ready() {
    if constexpr (is_short) {
      if (length_ > short_length || statuses_ == MPI_STATUSES_IGNORE) return false;
      std::memset(written_.data(), 0, sizeof(CalleeStatus<Link>) * short_length);
    } else if (length_ > 0 && written_.data() != nullptr) {
      vector::clear(written_.data(), sizeof(CalleeStatus<Link>) * length_);
    }
    return written_.data() != nullptr;
  }
  [[nodiscard]] auto* get() const {
    return !is_short && statuses_ == MPI_STATUSES_IGNORE ? ignored_status<Link>() : written_.data();
  }

  void done() const { convert(status_count(completed_, length_)); }

  // Error codes are set only along with MPI_ERR_IN_STATUS (MPI 5.0, section 3.2.5).
  void failed(int callee_code) const {
    if (outward_error<Link>(callee_code) != MPI_ERR_IN_STATUS) return;
    int count = length_;
    if constexpr (!Completed::whole_array) count = completed_.count(length_);
    convert(count);
    for (int i = 0; i < count; ++i) statuses_[i].MPI_ERROR = outward_error<Link>(written_[i].MPI_ERROR);
  }

 private:
  static constexpr bool is_short = path == Path::short_array;
  static constexpr int short_length = 4;

  void convert(int count) const {
    if (count == 0) return;
    for (int i = is_short ? 0 : vector::statuses_to_standard(written_.data(), statuses_, count); i < count;
         ++i) {
      status_to_standard<Link>(written_[i], statuses_[i]);
    }
  }

  MPI_Status* statuses_;
  int length_;
  [[no_unique_address]] Completed completed_;
  std::conditional_t<is_short, Fixed<CalleeStatus<Link>, short_length>, Scratch<CalleeStatus<Link>>> written_;
};

// Runs a generalized request's query function on the callee's status.
template <FromStandard Link, class Query>
int query_status(CalleeStatus<Link>* status, Query query) {
  MPI_Status own_status{};
  if (status != ignored_status<Link>()) status_to_standard<Link>(*status, own_status);
  const int code = query(&own_status);
  if (status != ignored_status<Link>()) *status = status_to_vendor<Link>(own_status);
  return code;
}

}  // namespace mpimux::translate
