// The converters that differ when the caller is a prebuilt program: its handles may be narrower than the
// callee's, and its status is too small to hold the callee's.
#pragma once

#include "translate/front_link.hpp"
#include "translate/requests.hpp"
#include "translate/statuses.hpp"

namespace mpimux::translate {

template <FromProgram Link, HandleKind Kind>
class Out<Link, Kind> : public Converter {
 public:
  explicit Out(Caller<Link, Kind>* place) : place_(place) {}
  auto* get() { return place_ == nullptr ? nullptr : &value_; }
  void done() const {
    if (value_ != 0) *place_ = outward<Link, Kind>(value_);
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  Caller<Link, Kind>* place_;
  std::intptr_t value_ = 0;
};

template <FromProgram Link, Path path, class Completed>
class InOutArray<Link, kind::Request, path, Completed> : public Converter {
  using Request = Caller<Link, kind::Request>;

 public:
  InOutArray(Request* requests, int length, Completed completed = {})
      : requests_(requests),
        length_(requests == nullptr ? 0 : std::max(length, 0)),
        completed_(completed),
        converted_(length_) {}

  bool ready() {
    std::intptr_t* const converted = converted_.data();
    if (converted == nullptr) return false;
    const Request null = Handles<typename Link::Vendor, kind::Request>::null();
    int i = length_ < 8 ? 0 : vector::requests_from_program(requests_, converted, length_, null);
    for (; i < length_; ++i) converted[i] = inward<Link, kind::Request>(requests_[i]);
    return true;
  }
  [[nodiscard]] auto* get() const { return requests_ == nullptr ? nullptr : converted_.data(); }

  void done() const {
    if constexpr (Completed::whole_array) {
      if (completed_.any()) failed(MPI_SUCCESS);
    } else {
      for (int nth = completed_.count(length_); --nth >= 0;) update(completed_.index(nth));
    }
  }
  void failed(int /*callee_code*/) const {
    for (int i = 0, length = length_; i < length; ++i) update(i);
  }

 private:
  void update(int i) const { requests_[i] = outward<Link, kind::Request>(converted_[i]); }

  Request* requests_;
  int length_;
  [[no_unique_address]] Completed completed_;
  Scratch<std::intptr_t, 256> converted_;
};

template <class Link>
using CallerStatus = typename Link::Vendor::Status;

// MPICH spells MPI_STATUS_IGNORE as 1, and Open MPI as 0.
inline bool is_ignored(const void* status) { return reinterpret_cast<std::uintptr_t>(status) <= 1; }

inline constexpr int unwritten_field = INT_MIN;
inline constexpr MPI_Status unwritten_status{0, unwritten_field, unwritten_field, {}};

template <class Link>
void status_to_program(const MPI_Status& from, CallerStatus<Link>& to) {
  to.set(read_hidden(status_layout, from));
  if (from.MPI_TAG != unwritten_field) {
    to.MPI_SOURCE = outward<Link, kind::Rank>(from.MPI_SOURCE);
    to.MPI_TAG = outward<Link, kind::Tag>(from.MPI_TAG);
  }
  if (from.MPI_ERROR != unwritten_field) [[unlikely]]
    to.MPI_ERROR = outward<Link, kind::ErrorCode>(from.MPI_ERROR);
}

template <FromProgram Link>
class In<Link, kind::Status> : public Converter {
 public:
  explicit In(const CallerStatus<Link>* status) : status_(status) {}
  MPI_Status* get() {
    if (is_ignored(status_)) return nullptr;
    write_hidden(status_layout, converted_, status_->hidden());
    return &converted_;
  }

 protected:
  const CallerStatus<Link>* status_;
  MPI_Status converted_ = unwritten_status;
};

template <FromProgram Link>
class InOut<Link, kind::Status> : public In<Link, kind::Status> {
 public:
  using In<Link, kind::Status>::In;
  void done() const {
    const_cast<CallerStatus<Link>*>(this->status_)->set(read_hidden(status_layout, this->converted_));
  }
};

template <FromProgram Link>
class In<Link, kind::StatusFields> : public In<Link, kind::Status> {
 public:
  explicit In(const CallerStatus<Link>* status) : In<Link, kind::Status>(status) {
    if (is_ignored(status)) return;
    this->converted_ = {inward<Link, kind::Rank>(status->MPI_SOURCE),
                        inward<Link, kind::Tag>(status->MPI_TAG),
                        inward<Link, kind::ErrorCode>(status->MPI_ERROR),
                        {}};
  }
};

template <FromProgram Link>
class Out<Link, kind::Status> : public Converter {
 public:
  explicit Out(CallerStatus<Link>* status) : status_(status) {}
  MPI_Status* get() { return is_ignored(status_) ? MPI_STATUS_IGNORE : &(written_ = unwritten_status); }
  void done() const {
    if (!is_ignored(status_)) status_to_program<Link>(written_, *status_);
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  CallerStatus<Link>* status_;
  MPI_Status written_;
};

template <FromProgram Link, Path path, class Completed>
class OutArray<Link, kind::Status, path, Completed> : public Converter {
 public:
  OutArray(CallerStatus<Link>* statuses, int length, Completed completed = {})
      : statuses_(statuses),
        length_(is_ignored(statuses) ? 0 : std::max(length, 0)),
        completed_(completed),
        written_(length_) {}

  bool ready() {
    if (written_.data() != nullptr) std::fill_n(written_.data(), length_, unwritten_status);
    return written_.data() != nullptr;
  }
  [[nodiscard]] MPI_Status* get() const {
    return is_ignored(statuses_) ? MPI_STATUSES_IGNORE : written_.data();
  }

  void done() const {
    if constexpr (Completed::whole_array) {
      convert(completed_.any() ? length_ : 0);
    } else {
      convert(completed_.count(length_));
    }
  }
  void failed(int callee_code) const {
    if (outward_error<Link>(callee_code) != outward_error<Link>(MPI_ERR_IN_STATUS)) return;
    Completed::whole_array ? convert(length_) : done();
  }

 private:
  void convert(int count) const {
    for (int i = 0; i < count; ++i) status_to_program<Link>(written_[i], statuses_[i]);
  }

  CallerStatus<Link>* statuses_;
  int length_;
  [[no_unique_address]] Completed completed_;
  Scratch<MPI_Status, 128> written_;
};

template <FromProgram Link, class Query>
int query_status(MPI_Status* status, Query query) {
  CallerStatus<Link> converted{};
  if (status != MPI_STATUS_IGNORE)
    status_to_program<Link>({status->MPI_SOURCE, status->MPI_TAG, MPI_SUCCESS, {}}, converted);
  const int code = query(&converted);
  if (status == MPI_STATUS_IGNORE) return code;
  *status = *In<Link, kind::StatusFields>(&converted).get();
  return code;
}

}  // namespace mpimux::translate
