// Converters for buffers. In mpi_f08 a buffer may be an array section, whose elements count as if they
// lay one after the other (MPI 5.0, section 19.1.12).
#pragma once

#include "fronts/fortran/values.hpp"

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
  if (section.rank() == 0 ||
      (section.rank() == 1 && section.stride(0) == static_cast<std::ptrdiff_t>(section.element_size)))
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

// How long a call uses its buffer.
struct Duration {
  bool outlasts_call = false;
  void* request = nullptr;  // if it has one
  bool persistent = false;
};

// What stands in for a section that is not contiguous: a datatype that picks its elements, or else a copy.
// The array may be in a GPU's memory, so only the MPI ever touches it.
struct StandIn : requests::Attachment {
  void* address = nullptr;  // for the call
  int refusal = MPI_SUCCESS;
  MPI_Count one = 1;
  int datatype = 0;  // Fortran's handle, if it replaces the call's
  Duration duration;
};

// `datatype` is null if the buffer has none of its own.
std::unique_ptr<StandIn> stand_in_for(const Descriptor& section, Use use, Duration duration, MPI_Count count,
                                      void* datatype) noexcept;
// Copies back now, or leaves that to the call's request.
void end_call(std::unique_ptr<StandIn> stand_in, int code) noexcept;

class Section {
 public:
  Section(void* section, Use use, Duration duration = {}) : address_(Dialect::buffer(base_of(section))) {
    // Without a count or a request, such a call takes a single element or only names a buffer again.
    if (duration.outlasts_call && duration.request == nullptr) return;
    if (!is_contiguous(at<Descriptor>(section))) [[unlikely]]
      stand_in_ = stand_in_for(at<Descriptor>(section), use, duration, 0, nullptr);
  }

  // For a buffer with a count and a datatype of its own. Points the glue's two arguments at the stand-in's.
  template <class Integer>
  Section(void* section, Use use, Duration duration, void*& count, void*& datatype, Width<Integer> /*width*/)
      : address_(Dialect::buffer(base_of(section))) {
    if (is_contiguous(at<Descriptor>(section))) [[likely]]
      return;
    stand_in_ = stand_in_for(at<Descriptor>(section), use, duration, at<Integer>(count), datatype);
    if (stand_in_->datatype == 0) return;
    count = &stand_in_->one;
    datatype = &stand_in_->datatype;
  }

  [[nodiscard]] int refusal() const { return stand_in_ == nullptr ? MPI_SUCCESS : stand_in_->refusal; }
  [[nodiscard]] void* get() const { return stand_in_ == nullptr ? address_ : stand_in_->address; }
  void done(int code) {
    if (stand_in_ != nullptr) [[unlikely]]
      end_call(std::move(stand_in_), code);
  }

 private:
  void* address_;
  std::unique_ptr<StandIn> stand_in_;
};

}  // namespace mpimux::fortran
