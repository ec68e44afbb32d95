// Collectives that misplace their block on a communicator of one rank.
#include "common/lengths.hpp"
#include "emulate/large_counts/types.hpp"

namespace mpimux::emulate {
namespace {

// Open MPI's MPI_Alltoallw multiplies the places by the datatypes' extents. The repair lies in its own ABI,
// where handles are pointers too and MPI_IN_PLACE is the standard's.
decltype(Table::Alltoallw) exchange = nullptr;
decltype(Table::Comm_size) ask_size = nullptr;
decltype(Table::Comm_test_inter) ask_inter = nullptr;

[[gnu::noinline]] int exchange_displaced(const void* sendbuf, const int* sendcounts, const int* sendplaces,
                                         const MPI_Datatype* sendtypes, void* recvbuf, const int* recvcounts,
                                         const int* recvplaces, const MPI_Datatype* recvtypes,
                                         MPI_Comm comm) {
  int size = 0;
  int is_inter = 0;
  if (const int code = ask_size(comm, &size); code != MPI_SUCCESS) return code;
  if (size == 1) ask_inter(comm, &is_inter);
  if (size > 1 || is_inter != 0)
    return exchange(sendbuf, sendcounts, sendplaces, sendtypes, recvbuf, recvcounts, recvplaces, recvtypes,
                    comm);
  const int start = 0;
  return exchange(advanced(sendbuf, *sendplaces), sendcounts, &start, sendtypes,
                  advanced(recvbuf, *recvplaces), recvcounts, &start, recvtypes, comm);
}

int exchange_rightly(const void* sendbuf, const int* sendcounts, const int* sendplaces,
                     const MPI_Datatype* sendtypes, void* recvbuf, const int* recvcounts,
                     const int* recvplaces, const MPI_Datatype* recvtypes, MPI_Comm comm) {
  if (sendbuf != MPI_IN_PLACE && sendplaces != nullptr && recvplaces != nullptr &&
      (*sendplaces | *recvplaces) != 0) [[unlikely]]
    return exchange_displaced(sendbuf, sendcounts, sendplaces, sendtypes, recvbuf, recvcounts, recvplaces,
                              recvtypes, comm);
  return exchange(sendbuf, sendcounts, sendplaces, sendtypes, recvbuf, recvcounts, recvplaces, recvtypes,
                  comm);
}

}  // namespace

// MPICH's MPI_Allgatherv ignores the place.
void gather_on_one_rank() {
  wrap_each<&Table::Allgatherv, &Table::Allgatherv_c, &Table::Iallgatherv, &Table::Iallgatherv_c>(
      Stage::repair, []<class Place>(auto next, const void* sendbuf, auto count, MPI_Datatype type,
                                     void* recvbuf, auto* counts, const Place* places, MPI_Datatype recvtype,
                                     MPI_Comm comm, auto... request) {
        static constexpr Place start = 0;
        if (places != nullptr && *places != 0 && length::peers(comm) == 1 && recvtype != MPI_DATATYPE_NULL)
          recvbuf = advanced(recvbuf, *std::exchange(places, &start) * extent_of(recvtype));
        return next(sendbuf, count, type, recvbuf, counts, places, recvtype, comm, request...);
      });
}

void place_blocks_on_one_rank(const loader::Library& /*library*/, Table& functions) {
  ask_size = functions.Comm_size;
  ask_inter = functions.Comm_test_inter;
  if (functions.Alltoallw != nullptr) exchange = std::exchange(functions.Alltoallw, exchange_rightly);
}

}  // namespace mpimux::emulate
