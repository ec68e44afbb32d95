// Repairs of single collectives.
//
// Those of Open MPI's w-collectives lie in its own ABI, where they cost least. There MPI_IN_PLACE,
// MPI_UNDEFINED and each handle that is not predefined have the standard's value.
#include <algorithm>

#include "common/lengths.hpp"
#include "emulate/large_counts/types.hpp"
#include "requests/lifetime.hpp"

namespace mpimux::emulate {
namespace {

using Counts = const int*;
using Types = const MPI_Datatype*;

// As they were before the repairs.
Table open_mpi;

// On one rank, MPI_Alltoallw multiplies the places by the datatypes' extents.
int exchange_displaced(const void* sendbuf, Counts sendcounts, Counts sendplaces, Types sendtypes,
                       void* recvbuf, Counts counts, Counts places, Types types, MPI_Comm comm) {
  static constexpr int start = 0;
  int size = 0;
  int is_inter = 0;
  if (const int code = open_mpi.Comm_size(comm, &size); code != MPI_SUCCESS) return code;
  if (size == 1) open_mpi.Comm_test_inter(comm, &is_inter);
  if (size == 1 && is_inter == 0 && sendbuf != MPI_IN_PLACE) {
    sendbuf = advanced(sendbuf, *std::exchange(sendplaces, &start));
    recvbuf = advanced(recvbuf, *std::exchange(places, &start));
  }
  return open_mpi.Alltoallw(sendbuf, sendcounts, sendplaces, sendtypes, recvbuf, counts, places, types, comm);
}

int exchange(const void* sendbuf, Counts sendcounts, Counts sendplaces, Types sendtypes, void* recvbuf,
             Counts counts, Counts places, Types types, MPI_Comm comm) {
  const bool is_displaced =
      sendbuf != MPI_IN_PLACE && sendplaces != nullptr && places != nullptr && (*sendplaces | *places) != 0;
  return (is_displaced ? exchange_displaced : open_mpi.Alltoallw)(sendbuf, sendcounts, sendplaces, sendtypes,
                                                                  recvbuf, counts, places, types, comm);
}

// With a topology, MPI_Ialltoallw keeps as many datatypes alive as there are neighbours, not ranks. So it
// gets arrays that are long enough, and a structure of all the datatypes keeps them alive.
struct PaddedTypes : requests::Attachment {
  ~PaddedTypes() override {
    if (holder != nullptr) open_mpi.Type_free(&holder);
  }

  std::vector<MPI_Datatype> sent, received;
  MPI_Datatype holder = nullptr;
};

[[gnu::noinline]] std::unique_ptr<PaddedTypes> pad(Types sendtypes, Types types, MPI_Comm comm) {
  auto padded = std::make_unique<PaddedTypes>();
  const int ranks = length::members(comm);
  padded->sent.assign(sendtypes, sendtypes + ranks);
  padded->received.assign(types, types + ranks);
  std::vector<MPI_Datatype> all = padded->sent;
  all.insert(all.end(), types, types + ranks);
  open_mpi.Type_create_struct(2 * ranks, std::vector<int>(all.size(), 1).data(),
                              std::vector<MPI_Aint>(all.size()).data(), all.data(), &padded->holder);
  padded->sent.resize(ranks + length::out_degree(comm));
  padded->received.resize(ranks + length::in_degree(comm));
  return padded;
}

// `last` are the request, and before it an info in the persistent form.
template <auto entry, class... Last>
int exchange_later(const void* sendbuf, Counts sendcounts, Counts sendplaces, Types sendtypes, void* recvbuf,
                   Counts counts, Counts places, Types types, MPI_Comm comm, Last... last) {
  int topology = MPI_UNDEFINED;
  if (const int code = open_mpi.Topo_test(comm, &topology); code != MPI_SUCCESS) return code;
  Types sent = sendbuf == MPI_IN_PLACE ? types : sendtypes;
  if (topology == MPI_UNDEFINED || sent == nullptr || types == nullptr) [[likely]]
    return (open_mpi.*entry)(sendbuf, sendcounts, sendplaces, sendtypes, recvbuf, counts, places, types, comm,
                             last...);
  auto padded = pad(sent, types, comm);
  const int code = (open_mpi.*entry)(sendbuf, sendcounts, sendplaces, padded->sent.data(), recvbuf, counts,
                                     places, padded->received.data(), comm, last...);
  if (code == MPI_SUCCESS) {
    requests::attach(*argument_of_type<MPI_Request*>(last...),
                     sizeof...(last) == 1 ? requests::Sort::nonblocking : requests::Sort::persistent_end_only,
                     std::move(padded));
  }
  return code;
}

decltype(Table::Reduce) reduce_in_mpich = nullptr;

// In MPICH's ABI, whose handles pass through untouched. A negative root marks the group that sends nothing.
int reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype type, MPI_Op op, int root,
           MPI_Comm comm) {
  return reduce_in_mpich(root < 0 ? "unused" : sendbuf, recvbuf, count, type, op, root, comm);
}

}  // namespace

void ignore_unused_buffer(const loader::Library& /*library*/, Table& functions) {
  reduce_in_mpich = std::exchange(functions.Reduce, reduce);
}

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
  open_mpi.Comm_size = functions.Comm_size;
  open_mpi.Comm_test_inter = functions.Comm_test_inter;
  open_mpi.Alltoallw = std::exchange(functions.Alltoallw, exchange);
}

void pad_types_on_topologies(const loader::Library& /*library*/, Table& functions) {
  open_mpi.Topo_test = functions.Topo_test;
  open_mpi.Type_create_struct = functions.Type_create_struct;
  open_mpi.Type_free = functions.Type_free;
  open_mpi.Ialltoallw = std::exchange(functions.Ialltoallw, exchange_later<&Table::Ialltoallw, MPI_Request*>);
  if (functions.Alltoallw_init != nullptr)
    open_mpi.Alltoallw_init = std::exchange(functions.Alltoallw_init,
                                            exchange_later<&Table::Alltoallw_init, MPI_Info, MPI_Request*>);
}

}  // namespace mpimux::emulate
