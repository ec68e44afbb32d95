// The converters that differ when the caller is a prebuilt program: its handles may be narrower than the
// callee's, and its status is too small to hold the callee's.
#pragma once

#include "translate/front_link.hpp"
#include "translate/requests.hpp"
#include "translate/statuses.hpp"

namespace mpimux::translate {

// A call that succeeds has made a request, which needs no converting.
template <FromProgram Link>
requires(!Wider<Link, kind::Request>) class Out<Link, kind::Request> : public Converter {
 public:
  explicit Out(std::intptr_t* place) : place_(place) {}
  [[nodiscard]] std::intptr_t* get() const { return place_; }

 private:
  std::intptr_t* place_;
};

// The quick form takes a few requests that are neither null nor far from the heap.
template <FromProgram Link, Path path, class Completed>
class InOutArray<Link, kind::Request, path, Completed> : public Converter {
  using Request = Caller<Link, kind::Request>;
  static constexpr int short_length = 8;

 public:
  InOutArray(Request* requests, int length, Completed completed = {})
      : requests_(requests),
        length_(is_quick || (requests != nullptr && length > 0) ? length : 0),
        completed_(completed),
        converted_(length_) {}

  bool ready() {
    if constexpr (is_quick) {
      std::int64_t i = static_cast<unsigned>(length_) - 1;
      if (i >= short_length || requests_ == nullptr) [[unlikely]]
        return false;
      do {
        if (is_narrow ? !is_near(requests_[i]) : requests_[i] == null()) [[unlikely]]
          return false;
        converted_[i] = plain(requests_[i]);
      } while (--i >= 0);
      return true;
    }
    std::intptr_t* const converted = converted_.data();
    if (converted == nullptr) return false;
    for (std::int64_t i = vector::requests_from_program(requests_, converted, length_, null()); i < length_;
         ++i)
      converted[i] = inward<Link, kind::Request>(requests_[i]);
    return true;
  }
  [[nodiscard]] auto* get() const { return !is_quick && requests_ == nullptr ? nullptr : converted_.data(); }

  void done() const {
    if constexpr (!Completed::whole_array) {
      for (int nth = completed_.count(length_); --nth >= 0;) update(completed_.index(nth));
    } else if constexpr (is_quick) {
      if (!completed_.any()) return;
      std::int64_t i = static_cast<unsigned>(length_) - 1;
      do {
        // A start may replace a request; any other call can only end one.
        if constexpr (std::is_same_v<Completed, Started>) {
          if (converted_[i] != plain(requests_[i])) [[unlikely]]
            return update_all(converted_.data(), requests_, length_);
        } else if (converted_[i] == null_handle<kind::Request>) {
          requests_[i] = null();
        }
      } while (--i >= 0);
    } else if (completed_.any()) {
      update_all(converted_.data(), requests_, length_);
    }
  }
  void failed(int /*callee_code*/) const { update_all(converted_.data(), requests_, length_); }

 private:
  static constexpr bool is_quick = path == Path::quick;
  static constexpr bool is_narrow = Link::template is_narrow<kind::Request>;
  static Request null() { return Handles<typename Link::Vendor, kind::Request>::null(); }
  static std::intptr_t plain(Request request) { return is_narrow ? from_near(request) : request; }

  void update(std::int64_t i) const { requests_[i] = outward<Link, kind::Request>(converted_[i]); }

  [[gnu::noinline]] static void update_all(const std::intptr_t* from, Request* to, int length) {
    for (int i = vector::null_requests(from, to, length, null()); i < length; ++i)
      to[i] = outward<Link, kind::Request>(from[i]);
  }

  Request* requests_;
  int length_;
  [[no_unique_address]] Completed completed_;
  std::conditional_t<is_quick, Fixed<std::intptr_t, short_length>, Scratch<std::intptr_t, 256>> converted_;
};

template <class Link>
using CallerStatus = typename Link::Vendor::Status;

// MPICH spells MPI_STATUS_IGNORE as 1, and Open MPI as 0.
inline bool is_ignored(const void* status) { return reinterpret_cast<std::uintptr_t>(status) <= 1; }

inline constexpr int unwritten_field = INT_MIN;
inline constexpr MPI_Status unwritten_status{0, unwritten_field, unwritten_field, {}};

template <class Link>
[[gnu::always_inline]] inline void status_to_program(const MPI_Status& from, CallerStatus<Link>& to,
                                                     StatusLayout layout = status_layout) {
  to.set(read_hidden(layout, from));
  if ((from.MPI_SOURCE | from.MPI_TAG) >= 0) [[likely]] {
    std::memcpy(&to.MPI_SOURCE, &from, 2 * sizeof(int));
  } else if (from.MPI_TAG != unwritten_field) {
    to.MPI_SOURCE = outward<Link, kind::Rank>(from.MPI_SOURCE);
    to.MPI_TAG = outward<Link, kind::Tag>(from.MPI_TAG);
  }
  if (from.MPI_ERROR != unwritten_field) [[unlikely]]
    to.MPI_ERROR = outward_error<Link>(from.MPI_ERROR);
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

template <FromProgram Link, class Completed>
class OutArray<Link, kind::Status, Path::quick, Completed> : public Converter {
 public:
  OutArray(CallerStatus<Link>* statuses, int /*length*/, Completed /*completed*/ = {})
      : statuses_(statuses) {}
  [[nodiscard]] bool ready() const { return is_ignored(statuses_); }
  static MPI_Status* get() { return MPI_STATUSES_IGNORE; }

 private:
  CallerStatus<Link>* statuses_;
};

template <FromProgram Link, Path path, class Completed>
requires(path != Path::quick) class OutArray<Link, kind::Status, path, Completed> : public Converter {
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

  void done() const { convert(status_count(completed_, length_)); }
  void failed(int callee_code) const {
    if (outward_error<Link>(callee_code) != outward_error<Link>(MPI_ERR_IN_STATUS)) return;
    Completed::whole_array ? convert(length_) : done();
  }

 private:
  void convert(int count) const {
    // One loop for each layout, which so is not looked at for each status.
    const auto all = [&](StatusLayout layout) __attribute__((always_inline)) {
      CallerStatus<Link>* to = statuses_;
      for (const MPI_Status *from = written_.data(), *end = from + count; from != end; ++from)
        status_to_program<Link>(*from, *to++, layout);
    };
    status_layout == StatusLayout::mpich     ? all(StatusLayout::mpich)
    : status_layout == StatusLayout::openmpi ? all(StatusLayout::openmpi)
                                             : all(StatusLayout::opaque);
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
