// Large-count packing. On every back end packed data are the plain bytes, with no header.
#include "emulate/large_counts/packing.hpp"

#include "emulate/large_counts/types.hpp"

namespace mpimux::emulate {
namespace {

MPI_Count packed_size(MPI_Count count, MPI_Datatype type, MPI_Comm comm) {
  require(count >= 0, MPI_ERR_COUNT, comm);
  require(type != MPI_DATATYPE_NULL, MPI_ERR_TYPE, comm);
  return times(count, size_of(type));
}

// Gives `move` the place and the size of the packed form, and steps past it.
template <class Move>
void step(MPI_Count count, MPI_Datatype type, MPI_Count room, MPI_Count* position, MPI_Comm comm, Move move) {
  const MPI_Count size = packed_size(count, type, comm);
  require(position != nullptr && *position >= 0, MPI_ERR_ARG, comm);
  require(size <= room - *position, MPI_ERR_TRUNCATE, comm);
  if (size > 0) move(*position, size);
  *position += size;
}

}  // namespace

void copy_data(const void* from, MPI_Count from_count, MPI_Datatype from_type, void* to, MPI_Count to_count,
               MPI_Datatype to_type) {
  static auto* const alone = result_of<MPI_Comm>(internal_calls.Comm_split, MPI_COMM_SELF, 0, 0);
  static std::atomic<unsigned> copies = 0;
  const auto tag = static_cast<int>(copies++ % 32768);
  check(internal_calls.Sendrecv_c(from, from_count, from_type, 0, tag, to, to_count, to_type, 0, tag, alone,
                                  MPI_STATUS_IGNORE));
}

Packed pack(const void* buffer, MPI_Count count, MPI_Datatype type, MPI_Comm comm) {
  const auto room = result_of<MPI_Count>(internal_calls.Pack_size_c, count, type, comm);
  Packed packed{std::make_unique_for_overwrite<char[]>(room + 1)};
  check(internal_calls.Pack_c(buffer, count, type, packed.bytes.get(), room, &packed.size, comm));
  return packed;
}

void supply_packing() {
  define(with_emulation.Pack_size_c, [](MPI_Count count, MPI_Datatype type, MPI_Comm comm, MPI_Count* size) {
    require(size != nullptr, MPI_ERR_ARG, comm);
    *size = packed_size(count, type, comm);
  });
  define(with_emulation.Pack_c, [](const void* data, MPI_Count count, MPI_Datatype type, void* packed,
                                   MPI_Count room, MPI_Count* position, MPI_Comm comm) {
    step(count, type, room, position, comm, [&](MPI_Aint place, MPI_Count size) {
      int done = 0;
      if (!fits(size)) return copy_data(data, count, type, advanced(packed, place), size, MPI_PACKED);
      check(with_emulation.Pack(data, static_cast<int>(count), type, advanced(packed, place),
                                static_cast<int>(size), &done, comm));
    });
  });
  define(with_emulation.Unpack_c, [](const void* packed, MPI_Count room, MPI_Count* position, void* data,
                                     MPI_Count count, MPI_Datatype type, MPI_Comm comm) {
    step(count, type, room, position, comm, [&](MPI_Aint place, MPI_Count size) {
      int done = 0;
      if (!fits(size)) return copy_data(advanced(packed, place), size, MPI_PACKED, data, count, type);
      check(with_emulation.Unpack(advanced(packed, place), static_cast<int>(size), &done, data,
                                  static_cast<int>(count), type, comm));
    });
  });

  define(with_emulation.Pack_external_size_c,
         [](const char* form, MPI_Count count, MPI_Datatype type, MPI_Count* size) {
           require(count >= 0, MPI_ERR_COUNT);
           check(with_emulation.Pack_external_size(form, 1, type, size));
           *size = times(*size, count);
         });
  define(with_emulation.Pack_external_c, [](const char* form, const void* data, MPI_Count count,
                                            MPI_Datatype type, void* packed, MPI_Count room,
                                            MPI_Count* position) {
    for_each_piece(count, type, [&](MPI_Aint place, int piece) {
      check(with_emulation.Pack_external(form, advanced(data, place), piece, type, packed, room, position));
    });
  });
  define(with_emulation.Unpack_external_c, [](const char* form, const void* packed, MPI_Count room,
                                              MPI_Count* position, void* data, MPI_Count count,
                                              MPI_Datatype type) {
    for_each_piece(count, type, [&](MPI_Aint place, int piece) {
      check(with_emulation.Unpack_external(form, packed, room, position, advanced(data, place), piece, type));
    });
  });
}

}  // namespace mpimux::emulate
