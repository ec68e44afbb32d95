// Converters for the statuses of a prebuilt program, which are too small to hold the callee's.
#pragma once

#include "translate/statuses.hpp"

namespace mpimux::translate {

template <class Link>
using CallerStatus = typename Link::CallerAbi::Status;

inline constexpr int unwritten_field = INT_MIN;

template <class Link>
inline constexpr CalleeStatus<Link> unwritten_status = [] {
  CalleeStatus<Link> status{};
  status.MPI_TAG = status.MPI_ERROR = unwritten_field;
  return status;
}();

// Only a standard status needs the layout.
template <class Link>
[[gnu::always_inline]] inline abi::Hidden hidden_of(const CalleeStatus<Link>& status,
                                                    StatusLayout layout = status_layout) {
  if constexpr (ToVendor<Link>) {
    return status.hidden();
  } else {
    return read_hidden(layout, status);
  }
}

template <class Link>
[[gnu::always_inline]] inline void status_to_program(const CalleeStatus<Link>& from, CallerStatus<Link>& to,
                                                     StatusLayout layout = status_layout) {
  to.set(hidden_of<Link>(from, layout));
  if (const Envelope envelope(from); envelope.is_ordinary()) [[likely]] {
    envelope.store_in(to);
  } else if (from.MPI_TAG != unwritten_field) {
    to.MPI_SOURCE = outward<Link, kind::Rank>(from.MPI_SOURCE);
    to.MPI_TAG = outward<Link, kind::Tag>(from.MPI_TAG);
    if (standard<Link, kind::Rank>(to.MPI_SOURCE) == MPI_ANY_SOURCE && !to.hidden().cancelled)
      to.MPI_ERROR = MPI_SUCCESS;
  }
  // Open MPI writes it in calls that should leave it alone. Behind the standard ABI that is already undone.
  if (!ToVendor<Link> && from.MPI_ERROR != unwritten_field) [[unlikely]]
    to.MPI_ERROR = outward_error<Link>(from.MPI_ERROR);
}

template <FromVendor Link>
class In<Link, kind::Status> : public Converter {
 public:
  explicit In(const CallerStatus<Link>* status) : status_(status) {}
  CalleeStatus<Link>* get() {
    if (is_ignored<Link>(status_)) [[unlikely]]
      return nullptr;
    if constexpr (ToVendor<Link>) {
      converted_.set(status_->hidden());
    } else {
      write_hidden(status_layout, converted_, status_->hidden());
    }
    return &converted_;
  }

 protected:
  const CallerStatus<Link>* status_;
  CalleeStatus<Link> converted_ = ToVendor<Link> ? CalleeStatus<Link>{} : unwritten_status<Link>;
};

template <FromVendor Link>
class InOut<Link, kind::Status> : public In<Link, kind::Status> {
 public:
  using In<Link, kind::Status>::In;
  void done() const {
    const_cast<CallerStatus<Link>*>(this->status_)->set(hidden_of<Link>(this->converted_).cleaned());
  }
};

template <FromVendor Link>
class In<Link, kind::StatusFields> : public In<Link, kind::Status> {
 public:
  explicit In(const CallerStatus<Link>* status) : In<Link, kind::Status>(status) {
    if (is_ignored<Link>(status)) return;
    this->converted_.MPI_SOURCE = inward<Link, kind::Rank>(status->MPI_SOURCE);
    this->converted_.MPI_TAG = inward<Link, kind::Tag>(status->MPI_TAG);
    this->converted_.MPI_ERROR = inward<Link, kind::ErrorCode>(status->MPI_ERROR);
  }
};

template <FromVendor Link>
class Out<Link, kind::Status> : public Converter {
 public:
  explicit Out(CallerStatus<Link>* status) : status_(status) {}
  CalleeStatus<Link>* get() {
    if (is_ignored<Link>(status_)) return ignored_status<Link>();
    std::memcpy(&written_, &unwritten_status<Link>, sizeof written_);
    return &written_;
  }
  void done() const {
    if (!is_ignored<Link>(status_)) status_to_program<Link>(written_, *status_);
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  CallerStatus<Link>* status_;
  CalleeStatus<Link> written_;
};

template <FromVendor Link, Path path, class Completed>
requires(path != Path::quick) class OutArray<Link, kind::Status, path, Completed> : public Converter {
 public:
  OutArray(CallerStatus<Link>* statuses, int length, Completed completed = {})
      : statuses_(statuses),
        length_(is_ignored<Link>(statuses) ? 0 : std::max(length, 0)),
        completed_(completed),
        written_(length_) {}

  bool ready() {
    if (written_.data() == nullptr) return false;
    if (length_ == 0) return true;
    if constexpr (ToVendor<Link>) {
      vector::clear(written_.data(), sizeof(CalleeStatus<Link>) * length_);
    } else {
      std::fill_n(written_.data(), length_, unwritten_status<Link>);
    }
    return true;
  }
  [[nodiscard]] CalleeStatus<Link>* get() const {
    return is_ignored<Link>(statuses_) ? ignored_status<Link>() : written_.data();
  }

  void done() const { convert(status_count(completed_, length_)); }
  void failed(int callee_code) const {
    if (standard_error<Link>(callee_code) != MPI_ERR_IN_STATUS) return;
    const int count = Completed::whole_array ? length_ : status_count(completed_, length_);
    convert(count);
    for (int i = 0; i < count; ++i) {
      const int error = written_[i].MPI_ERROR;
      statuses_[i].MPI_ERROR = error == unwritten_field ? MPI_SUCCESS : outward_error<Link>(error);
    }
  }

 private:
  void convert(int count) const {
    int done = 0;
    if constexpr (ToVendor<Link> && Wider<Link, kind::Request>)
      done = vector::statuses_to_mpich(written_.data(), statuses_, count);
    // One loop for each layout, which so is not looked at for each status.
    const auto all = [&](StatusLayout layout) __attribute__((always_inline)) {
      CallerStatus<Link>* to = statuses_ + done;
      for (const CalleeStatus<Link>*from = written_.data() + done, *end = written_.data() + count;
           from != end; ++from)
        status_to_program<Link>(*from, *to++, layout);
    };
    if constexpr (ToVendor<Link>) return all(StatusLayout::opaque);
    status_layout == StatusLayout::mpich     ? all(StatusLayout::mpich)
    : status_layout == StatusLayout::openmpi ? all(StatusLayout::openmpi)
                                             : all(status_layout);
  }

  CallerStatus<Link>* statuses_;
  int length_;
  [[no_unique_address]] Completed completed_;
  Scratch<CalleeStatus<Link>> written_;
};

template <FromVendor Link, class Query>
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
