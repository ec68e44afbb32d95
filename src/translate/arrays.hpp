// Converters for arrays of numbers and handles. The program's own arrays are only read.
#pragma once

#include "dispatch/lasting.hpp"
#include "dispatch/scratch.hpp"
#include "translate/completion.hpp"
#include "translate/link.hpp"

namespace mpimux::translate {

template <class Link, class Kind, Path = Path::general>
class InArray : public Converter {
 public:
  InArray(const Caller<Link, Kind>* values, std::int64_t length)
      : given_(values != nullptr), converted_(given_ ? length : 0) {
    if (!given_ || !ready()) return;
    for (std::int64_t i = 0; i < length; ++i) converted_[i] = inward<Link, Kind>(values[i]);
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

// A spawn fills its error codes on every process, but only the root knows how many there are. So the
// callee writes the program's own array, where success needs no converting.
template <class Link>
class OutArray<Link, kind::SpawnErrorCode> : public Converter {
 public:
  OutArray(int* codes, std::int64_t length) : codes_(codes), length_(codes == nullptr ? 0 : length) {
    std::fill_n(codes_, length_, MPI_SUCCESS);
  }
  [[nodiscard]] int* get() const { return codes_; }
  void done() const {
    for (std::int64_t i = 0; i < length_; ++i) codes_[i] = outward<Link, kind::ErrorCode>(codes_[i]);
  }
  void failed(int /*callee_code*/) const { done(); }

 private:
  int* codes_;
  std::int64_t length_;
};

// An array that the callee may read until its request is freed.
template <class Link, class Kind>
class KeptArray : public Converter {
 public:
  KeptArray(const Caller<Link, Kind>* values, std::int64_t length, Caller<Link, kind::Request>* request)
      : given_(values != nullptr),
        request_(request),
        array_(
            static_cast<Callee<Link, Kind>*>(std::calloc(given_ && length > 0 ? length : 1, sizeof *array_))),
        kept_(ToBackEnd<Link> ? Kept::take() : nullptr) {
    if (!given_ || !ready()) return;
    for (std::int64_t i = 0; i < length; ++i) array_[i] = inward<Link, Kind>(values[i]);
  }
  KeptArray(const KeptArray&) = delete;
  KeptArray& operator=(const KeptArray&) = delete;
  ~KeptArray() {
    std::free(array_);
    if (kept_ != nullptr) Kept::give_back(kept_);
  }

  [[nodiscard]] bool ready() const { return array_ != nullptr && (!ToBackEnd<Link> || kept_ != nullptr); }
  [[nodiscard]] auto* get() const { return given_ ? array_ : nullptr; }
  void done() {
    if constexpr (!ToBackEnd<Link>) {
      keep_until_reused(*request_, std::exchange(array_, nullptr));
    } else if (*request_ != null_handle<kind::Request>) {
      ++Kept::alive;
      Kept* kept = std::exchange(kept_, nullptr);
      kept->request = Link::template widen<kind::Request>(*request_);
      kept->array = std::exchange(array_, nullptr);
      *request_ = FromIntegers<Link> ? kept->integer : kept->handle();
    }
  }

 private:
  bool given_;
  Caller<Link, kind::Request>* request_;
  Callee<Link, Kind>* array_;
  Kept* kept_;
};

}  // namespace mpimux::translate
