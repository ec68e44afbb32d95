// Makes datatypes and copies for array sections.
#include "fronts/fortran/sections.hpp"

#include <algorithm>
#include <climits>

#include "common/own_datatypes.hpp"
#include "common/raise.hpp"

namespace mpimux::fortran {
namespace {

// Of the first `rank` dimensions.
MPI_Count element_count(const Descriptor& section, int rank) {
  MPI_Count count = 1;
  for (int i = 0; i < rank; ++i) count *= section.extent(i);
  return count;
}

// The large-count constructor costs several times as much where it is emulated.
MPI_Datatype repeated(MPI_Count count, MPI_Count length, MPI_Aint stride, MPI_Datatype item) {
  MPI_Datatype made = MPI_DATATYPE_NULL;
  if (std::max(count, length) > INT_MAX) {
    internal_calls.Type_create_hvector_c(count, length, stride, item, &made);
  } else {
    internal_calls.Type_create_hvector(static_cast<int>(count), static_cast<int>(length), stride, item,
                                       &made);
  }
  return made;
}

// The first `count` items of the section's first `rank` dimensions, where an element holds `per_element`.
MPI_Datatype first_items(const Descriptor& section, int rank, MPI_Count count, MPI_Datatype item,
                         MPI_Count per_element) {
  if (rank == 0) return repeated(1, count, 0, item);
  const MPI_Count per_slice = element_count(section, rank - 1) * per_element;
  const MPI_Aint stride = section.stride(rank - 1);
  MPI_Datatype slice = first_items(section, rank - 1, per_slice, item, per_element);
  MPI_Datatype made = repeated(count / per_slice, 1, stride, slice);
  internal_calls.Type_free(&slice);
  if (count % per_slice == 0) return made;
  std::array parts{made, first_items(section, rank - 1, count % per_slice, item, per_element)};
  const std::array lengths{1, 1};
  const std::array<MPI_Aint, 2> places{0, count / per_slice * stride};
  internal_calls.Type_create_struct(2, lengths.data(), places.data(), parts.data(), &made);
  for (MPI_Datatype& part : parts) internal_calls.Type_free(&part);
  return made;
}

// How many items lie in one element, or 0 if an item does not lie within one, so that no datatype can pick
// them.
MPI_Count items_per_element(const Descriptor& section, MPI_Datatype item) {
  const auto element_size = static_cast<MPI_Count>(section.element_size);
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  MPI_Count true_lower = 0;
  MPI_Count true_extent = 0;
  if (item == MPI_DATATYPE_NULL || internal_calls.Type_get_extent_x(item, &lower, &extent) != MPI_SUCCESS)
    return 0;
  internal_calls.Type_get_true_extent_x(item, &true_lower, &true_extent);
  const bool lies_within =
      extent > 0 && element_size % extent == 0 && true_lower >= 0 && true_lower + true_extent <= extent;
  return lies_within ? element_size / extent : 0;
}

// Owns a datatype that picks items of the section.
class Picker : public StandIn {
 public:
  Picker(const Descriptor& section, MPI_Count count, MPI_Datatype item, MPI_Count per_element)
      : picked(first_items(section, section.rank(), count, item, per_element)) {
    address = section.base;
    internal_calls.Type_commit(&picked);
    if (on_own_datatype != nullptr) on_own_datatype(picked);
  }
  ~Picker() override { internal_calls.Type_free(&picked); }

  MPI_Datatype picked;
};

// The MPI packs the whole section into it, and unpacks it again.
class Copy : public Picker {
 public:
  Copy(const Descriptor& section, Use use)
      : Picker(section, size_of(section), MPI_BYTE, static_cast<MPI_Count>(section.element_size)),
        section_(section.base),
        size_(size_of(section)),
        use_(use) {
    address = std::malloc(size_);
    if (address == nullptr) refusal = MPI_ERR_NO_MEM;
  }
  ~Copy() override { std::free(address); }

  // Also for a buffer that is only written, as the call may leave parts of it alone.
  void starting() override {
    MPI_Count position = 0;
    if (world_is_running()) {
      internal_calls.Pack_c(section_, 1, picked, address, size_, &position, MPI_COMM_SELF);
    } else {
      internal_calls.Pack_external_c(without_communicator, section_, 1, picked, address, size_, &position);
    }
  }

  void completed() override {
    if (use_ == Use::read) return;
    MPI_Count position = 0;
    if (world_is_running()) {
      internal_calls.Unpack_c(address, size_, &position, section_, 1, picked, MPI_COMM_SELF);
    } else {
      internal_calls.Unpack_external_c(without_communicator, address, size_, &position, section_, 1, picked);
    }
  }

  [[nodiscard]] bool needs_completion() const override { return use_ == Use::written; }

 private:
  static constexpr const char* without_communicator = "external32";

  static MPI_Count size_of(const Descriptor& section) {
    return element_count(section, section.rank()) * static_cast<MPI_Count>(section.element_size);
  }

  void* section_;
  MPI_Count size_;
  Use use_;
};

std::unique_ptr<StandIn> refused(int error_class) {
  auto stand_in = std::make_unique<StandIn>();
  stand_in->refusal = error_class;
  return stand_in;
}

}  // namespace

bool is_contiguous_array(const Descriptor& section) noexcept {
  auto expected = static_cast<std::ptrdiff_t>(section.element_size);
  bool contiguous = true;
  for (int i = 0; i < section.rank(); ++i) {
    // An empty array has nothing to copy, and one of assumed size is contiguous.
    if (section.extent(i) <= 0) return true;
    contiguous &= section.extent(i) == 1 || section.stride(i) == expected;
    expected *= section.extent(i);
  }
  return contiguous || section.element_size == 0;
}

std::unique_ptr<StandIn> stand_in_for(const Descriptor& section, Use use, Duration duration, MPI_Count count,
                                      void* datatype) noexcept {
  MPI_Datatype item = datatype == nullptr ? MPI_DATATYPE_NULL : standard<kind::Datatype>(datatype);
  if (const MPI_Count per_element = items_per_element(section, item); per_element > 0) {
    if (count < 0 || count > element_count(section, section.rank()) * per_element)
      return refused(MPI_ERR_COUNT);
    auto picker = std::make_unique<Picker>(section, count, item, per_element);
    picker->datatype = Dialect::to_fortran<kind::Datatype>(
        Dialect::from_standard<kind::Datatype>(reinterpret_cast<std::intptr_t>(picker->picked)));
    return picker;
  }
  if (duration.outlasts_call && duration.request == nullptr) return refused(MPI_ERR_TYPE);
  auto copy = std::make_unique<Copy>(section, use);
  copy->duration = duration;
  if (copy->refusal == MPI_SUCCESS && !duration.persistent) copy->starting();
  return copy;
}

void end_call(std::unique_ptr<StandIn> stand_in, int code) noexcept {
  const Duration duration = stand_in->duration;
  if (duration.request == nullptr) return stand_in->completed();
  if (code != MPI_SUCCESS) return;
  MPI_Request request = standard<kind::Request>(duration.request);
  // Requests that are complete from the start may share one handle, which another thread can wait for.
  int is_done = 0;
  if (!duration.persistent) internal_calls.Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
  if (is_done != 0) return stand_in->completed();
  requests::attach(request, duration.persistent ? requests::Sort::persistent : requests::Sort::nonblocking,
                   std::move(stand_in));
}

}  // namespace mpimux::fortran
