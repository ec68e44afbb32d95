// What both vendors export beyond the standard ABI: conversions for Fortran, and the calls that MPI 3.0
// removed. Every MPI_ name here is the front's own, in the vendor's ABI.
#include <cstring>
#include <vector>

#include "prebuilt/front.hpp"

namespace mpimux::prebuilt {
namespace {

using Datatype = Vendor::Handle<kind::Datatype>;

// A status has one layout in C and in both Fortran forms.
int copy_status(const void* from, void* to) {
  std::memmove(to, from, sizeof(Vendor::Status));
  return MPI_SUCCESS;
}

template <auto& create>
int make_struct(int count, const int* lengths, const MPI_Aint* places, const Datatype* types,
                MPI_Datatype* made) {
  const auto [lower, upper] = bound_markers();
  std::vector<MPI_Datatype> wide;
  wide.reserve(std::max(count, 0));
  for (int i = 0; i < count; ++i)
    wide.push_back(types[i] == lower   ? MPI_LB
                   : types[i] == upper ? MPI_UB
                                       : reinterpret_cast<MPI_Datatype>(types[i]));
  const auto narrowing = [](int kept, const int* kept_lengths, const MPI_Aint* kept_places,
                            const MPI_Datatype* kept_types, MPI_Datatype* plain) {
    const auto* values = reinterpret_cast<const std::intptr_t*>(kept_types);
    return create(kept, kept_lengths, kept_places,
                  reinterpret_cast<const MPI_Datatype*>(
                      std::vector<Datatype>(values, values + std::max(kept, 0)).data()),
                  plain);
  };
  return mpimux_type_struct_(narrowing, count, lengths, places, wide.data(), made);
}

}  // namespace

#define MPIMUX_INLINE extern "C" MPIMUX_PUBLIC
#define MPIMUX_STATUS_COPY(name) \
  MPIMUX_INLINE int name(const void* from, void* to) { return copy_status(from, to); }
#define MPIMUX_EXPORTED_NAMES(P)                                                          \
  MPIMUX_FORWARDING_NAMES(P)                                                              \
  MPIMUX_STATUS_COPY(P##Status_c2f)                                                       \
  MPIMUX_STATUS_COPY(P##Status_f2c)                                                       \
  MPIMUX_STATUS_COPY(P##Status_c2f08)                                                     \
  MPIMUX_STATUS_COPY(P##Status_f082c)                                                     \
  MPIMUX_STATUS_COPY(P##Status_f2f08)                                                     \
  MPIMUX_STATUS_COPY(P##Status_f082f)                                                     \
  MPIMUX_INLINE int P##Type_struct(int count, const int* lengths, const MPI_Aint* places, \
                                   const Datatype* types, MPI_Datatype* made) {           \
    return make_struct<P##Type_create_struct>(count, lengths, places, types, made);       \
  }

MPIMUX_EXPORTED_NAMES(MPI_)
MPIMUX_EXPORTED_NAMES(PMPI_)

}  // namespace mpimux::prebuilt
