// Makes copies and datatypes for array sections.
#include "fortran/sections.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <vector>

namespace mpimux::fortran {
namespace {

std::mutex mutex;

// By Fortran request. Requests that are complete from the start may share one handle.
auto& copies() {
  static auto& all = *new std::unordered_multimap<int, StandIn*>;
  return all;
}

// Of the first `rank` dimensions.
std::size_t element_count(const Descriptor& section, int rank) {
  std::size_t count = 1;
  for (int i = 0; i < rank; ++i) count *= std::max<std::ptrdiff_t>(section.extent(i), 0);
  return count;
}

char* copy_part(const Descriptor& section, int rank, char* place, char* packed, bool back) {
  const bool in_one_piece =
      rank == 0 || (rank == 1 && section.stride(0) == static_cast<std::ptrdiff_t>(section.element_size));
  if (in_one_piece) {
    const std::size_t size = element_count(section, rank) * section.element_size;
    std::memcpy(back ? place : packed, back ? packed : place, size);
    return packed + size;
  }
  for (std::ptrdiff_t i = 0; i < section.extent(rank - 1); ++i)
    packed = copy_part(section, rank - 1, place + i * section.stride(rank - 1), packed, back);
  return packed;
}

void copy(StandIn& stand_in, bool back) {
  if (stand_in.copy == nullptr || (back && stand_in.use == Use::read)) return;
  copy_part(stand_in.section, stand_in.section.rank, stand_in.section.base, static_cast<char*>(stand_in.copy),
            back);
}

StandIn* new_stand_in(const Descriptor& section, Use use) {
  auto* stand_in = new StandIn{{}, use};
  std::memcpy(&stand_in->section, &section,
              offsetof(Descriptor, dimensions) + section.rank * sizeof(Descriptor::Dimension));
  return stand_in;
}

void destroy(StandIn* stand_in) {
  std::free(stand_in->copy);
  delete stand_in;
}

// The first `count` items of the section's first `rank` dimensions, where an element holds `per_element`.
MPI_Datatype first_items(const Descriptor& section, int rank, MPI_Count count, MPI_Datatype item,
                         MPI_Count per_element) {
  MPI_Datatype made = MPI_DATATYPE_NULL;
  if (rank == 0) {
    own.Type_contiguous(static_cast<int>(count), item, &made);
    return made;
  }
  const MPI_Count per_slice = static_cast<MPI_Count>(element_count(section, rank - 1)) * per_element;
  const MPI_Aint stride = section.stride(rank - 1);
  MPI_Datatype slice = first_items(section, rank - 1, per_slice, item, per_element);
  own.Type_create_hvector(static_cast<int>(count / per_slice), 1, stride, slice, &made);
  own.Type_free(&slice);
  if (count % per_slice == 0) return made;
  std::array parts{made, first_items(section, rank - 1, count % per_slice, item, per_element)};
  const std::array lengths{1, 1};
  const std::array<MPI_Aint, 2> places{0, count / per_slice * stride};
  own.Type_create_struct(2, lengths.data(), places.data(), parts.data(), &made);
  for (MPI_Datatype& part : parts) own.Type_free(&part);
  return made;
}

// A datatype can pick the items only if each lies within one element.
bool make_datatype(StandIn& stand_in, MPI_Count count, MPI_Datatype item) {
  const Descriptor& section = stand_in.section;
  const auto element_size = static_cast<MPI_Count>(section.element_size);
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  MPI_Count true_lower = 0;
  MPI_Count true_extent = 0;
  if (item == MPI_DATATYPE_NULL || count > INT_MAX ||
      own.Type_get_extent_x(item, &lower, &extent) != MPI_SUCCESS)
    return false;
  own.Type_get_true_extent_x(item, &true_lower, &true_extent);
  if (extent <= 0 || element_size % extent != 0 || true_lower < 0 || true_lower + true_extent > extent)
    return false;
  if (count < 0 ||
      count > static_cast<MPI_Count>(element_count(section, section.rank)) * (element_size / extent)) {
    stand_in.refusal = MPI_ERR_COUNT;
    return true;
  }
  MPI_Datatype made = first_items(section, section.rank, count, item, element_size / extent);
  own.Type_commit(&made);
  stand_in.datatype = Dialect::to_fortran<kind::Datatype>(
      Dialect::from_standard<kind::Datatype>(reinterpret_cast<std::intptr_t>(made)));
  return stand_in.has_datatype = true;
}

}  // namespace

std::atomic<int> copies_under_way = 0;

bool is_contiguous_array(const Descriptor& section) noexcept {
  auto expected = static_cast<std::ptrdiff_t>(section.element_size);
  bool contiguous = true;
  for (int i = 0; i < section.rank; ++i) {
    // An empty array has nothing to copy, and one of assumed size is contiguous.
    if (section.extent(i) <= 0) return true;
    contiguous &= section.extent(i) == 1 || section.stride(i) == expected;
    expected *= section.extent(i);
  }
  return contiguous || section.element_size == 0;
}

StandIn* stand_in_copy(const Descriptor& section, Use use) noexcept {
  StandIn* stand_in = new_stand_in(section, use);
  stand_in->copy = std::malloc(element_count(section, section.rank) * section.element_size + 1);
  if (stand_in->copy == nullptr) stand_in->refusal = MPI_ERR_NO_MEM;
  copy(*stand_in, false);
  return stand_in;
}

StandIn* stand_in_for_later(const Descriptor& section, Use use, bool can_copy, MPI_Count count,
                            void* datatype) noexcept {
  StandIn* stand_in = new_stand_in(section, use);
  if (datatype != nullptr && make_datatype(*stand_in, count, standard<kind::Datatype>(datatype)))
    return stand_in;
  if (!can_copy) return stand_in->refusal = MPI_ERR_TYPE, stand_in;
  destroy(stand_in);
  return stand_in_copy(section, use);
}

void release(StandIn* stand_in, void* request) noexcept {
  if (stand_in->has_datatype) {
    MPI_Datatype made = standard<kind::Datatype>(&stand_in->datatype);
    own.Type_free(&made);
  } else if (request != nullptr) {
    const std::lock_guard lock(mutex);
    stand_in->active = !stand_in->persistent;
    copies().emplace(at(request), stand_in);
    ++copies_under_way;
    return;
  }
  copy(*stand_in, true);
  destroy(stand_in);
}

void copy_around(Function function, int* requests, int count, void (*run)(void*), void* body) {
  const bool starts = function == Function::Start || function == Function::Startall;
  // Taken out for the call, since a completed request's handle may at once go to another thread.
  std::vector<std::pair<int, StandIn*>> taken;
  {
    const std::lock_guard lock(mutex);
    for (int i = 0; i < count; ++i) {
      while (const auto node = copies().extract(requests[i])) taken.emplace_back(i, node.mapped());
    }
  }
  for (const auto& [index, stand_in] : taken) {
    if (starts) copy(*stand_in, false);
    stand_in->active |= starts;
  }
  const int first_before = count > 0 ? requests[0] : 0;
  run(body);
  for (const auto& [index, stand_in] : taken) {
    MPI_Request request = standard<kind::Request>(&requests[index]);
    const bool gone = request == MPI_REQUEST_NULL;
    int complete = gone ? 1 : 0;
    if (!gone && !starts) own.Request_get_status(request, &complete, MPI_STATUS_IGNORE);
    const bool abandoned = function == Function::Request_free && stand_in->active;
    if (complete != 0 && !abandoned && std::exchange(stand_in->active, false)) copy(*stand_in, true);
    if (gone) {
      // The MPI may still be using the copy of a request that was freed while active.
      if (abandoned) keep_until_reused(first_before, std::exchange(stand_in->copy, nullptr));
      destroy(stand_in);
      --copies_under_way;
    } else {
      const std::lock_guard lock(mutex);
      copies().emplace(requests[index], stand_in);
    }
  }
}

}  // namespace mpimux::fortran
