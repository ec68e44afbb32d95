// Converters for buffers. In mpi_f08 a buffer may be an array section, whose elements count as if they
// lay one after the other (MPI 5.0, section 19.1.12).
#pragma once

#include <atomic>

#include "fortran/values.hpp"

namespace mpimux::fortran {

enum class Use { read, written };

template <class Integer>
struct Width {};

inline void* base_of(void* descriptor) { return static_cast<Descriptor*>(descriptor)->base; }

template <bool described>
const void* standard_buffer(void* buffer) {
  const auto address = reinterpret_cast<std::intptr_t>(Dialect::buffer(described ? base_of(buffer) : buffer));
  return reinterpret_cast<const void*>(Dialect::to_standard<kind::InPlaceBuffer>(address));
}

bool is_contiguous_array(const Descriptor& section) noexcept;

inline bool is_contiguous(const Descriptor& section) {
  if (section.rank == 0 ||
      (section.rank == 1 && section.stride(0) == static_cast<std::ptrdiff_t>(section.element_size)))
      [[likely]]
    return true;
  return is_contiguous_array(section);
}

struct Address : Given<void*> {
  explicit Address(void* buffer) : Given(Dialect::buffer(buffer)) {}
};

// `use mpi` has nowhere to put the address.
template <bool wanted>
class DetachedBuffer : public Converter {
 public:
  explicit DetachedBuffer(void* slot) : slot_(slot) {}
  std::intptr_t* get() { return &address_; }
  void done(int /*code*/) const {
    const bool automatic = Dialect::to_standard<kind::BsendBuffer>(address_) ==
                           reinterpret_cast<std::intptr_t>(MPI_BUFFER_AUTOMATIC);
    if (wanted)
      at<void*>(slot_) = automatic ? Dialect::buffer_automatic() : reinterpret_cast<void*>(address_);
  }

 private:
  void* slot_;
  std::intptr_t address_ = 0;
};

// Memory that the MPI works on in place, and that so has to be contiguous.
class WholeSection : public Address {
 public:
  WholeSection(void* section, Use /*use*/)
      : Address(base_of(section)), contiguous_(is_contiguous(at<Descriptor>(section))) {}
  [[nodiscard]] int refusal() const { return contiguous_ ? MPI_SUCCESS : MPI_ERR_BUFFER; }

 private:
  bool contiguous_;
};

// What stands in for a section that is not contiguous: a copy, or a datatype that picks its elements.
struct StandIn {
  Descriptor section;
  Use use;
  void* copy = nullptr;
  int refusal = MPI_SUCCESS;
  MPI_Count one = 1;
  int datatype = 0;
  bool has_datatype = false, persistent = false, active = false;
};

StandIn* stand_in_copy(const Descriptor& section, Use use) noexcept;
// `datatype` is null if the buffer has none of its own; `can_copy` is whether the call has a request.
StandIn* stand_in_for_later(const Descriptor& section, Use use, bool can_copy, MPI_Count count,
                            void* datatype) noexcept;
// Copies back, unless `request` is given: then that is done when the request completes.
void release(StandIn* stand_in, void* request) noexcept;

// For a call that is over when it returns.
class Section {
 public:
  Section(void* section, Use use) : address_(Dialect::buffer(base_of(section))) {
    if (!is_contiguous(at<Descriptor>(section))) [[unlikely]]
      use_stand_in(stand_in_copy(at<Descriptor>(section), use));
  }
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  ~Section() {
    if (stand_in_ != nullptr) [[unlikely]]
      release(stand_in_, nullptr);
  }

  [[nodiscard]] int refusal() const { return stand_in_ == nullptr ? MPI_SUCCESS : stand_in_->refusal; }
  [[nodiscard]] void* get() const { return address_; }
  static void done(int /*code*/) {}

 protected:
  explicit Section(void* address) : address_(address) {}
  void use_stand_in(StandIn* stand_in) {
    stand_in_ = stand_in;
    if (stand_in->copy != nullptr) address_ = stand_in->copy;
  }

  void* address_;
  StandIn* stand_in_ = nullptr;
};

// For a call that goes on using the buffer.
class LastingSection : public Section {
 public:
  LastingSection(void* section, Use use, void* request, bool persistent)
      : Section(Dialect::buffer(base_of(section))), request_(request) {
    // Without a count or a request, the call takes a single element or only names a buffer again.
    if (request != nullptr && !is_contiguous(at<Descriptor>(section))) [[unlikely]]
      prepare(section, use, persistent, 0, nullptr);
  }

  // Points the glue's own `count` and `datatype` arguments at the stand-in's.
  template <class Integer>
  LastingSection(void* section, Use use, void* request, bool persistent, void*& count, void*& datatype,
                 Width<Integer> /*width*/)
      : Section(Dialect::buffer(base_of(section))), request_(request) {
    if (is_contiguous(at<Descriptor>(section))) [[likely]]
      return;
    prepare(section, use, persistent, at<Integer>(count), datatype);
    if (!stand_in_->has_datatype) return;
    count = &stand_in_->one;
    datatype = &stand_in_->datatype;
  }

  void done(int code) {
    if (stand_in_ != nullptr && code == MPI_SUCCESS) [[unlikely]]
      release(std::exchange(stand_in_, nullptr), request_);
  }

 private:
  void prepare(void* section, Use use, bool persistent, MPI_Count count, void* datatype) {
    use_stand_in(stand_in_for_later(at<Descriptor>(section), use, request_ != nullptr, count, datatype));
    stand_in_->persistent = persistent;
  }

  void* request_;
};

[[gnu::visibility("hidden")]] extern std::atomic<int> copies_under_way;

inline bool has_copies() { return copies_under_way.load(std::memory_order_relaxed) != 0; }

// Runs a call that takes requests, copying sections in before a start and back after completion.
void copy_around(Function function, int* requests, int count, void (*run)(void*), void* body);

template <class Body>
[[gnu::noinline, gnu::cold]] void copy_around(Function function, void* requests, int count, Body body) {
  copy_around(
      function, static_cast<int*>(requests), count, [](void* given) { (*static_cast<Body*>(given))(); },
      &body);
}

template <class Body>
void watching_sections(Function function, void* requests, int count, Body body) {
  if (has_copies()) [[unlikely]]
    return copy_around(function, requests, count, body);
  body();
}

}  // namespace mpimux::fortran
