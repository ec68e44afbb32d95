// The large-count w-collectives. Every rank makes the plain call, whichever form it was called in.
#include "emulate/collectives/form.hpp"

namespace mpimux::emulate {
namespace {

template <bool among_neighbours>
constexpr auto exchange = [](const void* sendbuf, auto* sendcounts, const MPI_Aint* sendplaces,
                             const MPI_Datatype* sendtypes, void* recvbuf, auto* recvcounts,
                             const MPI_Aint* recvplaces, const MPI_Datatype* recvtypes, auto... last) {
  const Side sent = blocks_of(sendcounts, sendplaces, sendtypes);
  const Side received = blocks_of(recvcounts, recvplaces, recvtypes);
  among_neighbours ? exchange_with_neighbours(with_emulation, sendbuf, sent, recvbuf, received, Form(last...))
                   : exchange_blocks(sendbuf, sent, recvbuf, received, Form(last...));
};

}  // namespace

void supply_large_w_collectives() {
  define(with_emulation.Alltoallw_c, exchange<false>);
  define(with_emulation.Ialltoallw_c, exchange<false>);
  define(with_emulation.Alltoallw_init_c, exchange<false>);
  define(with_emulation.Neighbor_alltoallw_c, exchange<true>);
  define(with_emulation.Ineighbor_alltoallw_c, exchange<true>);
  define(with_emulation.Neighbor_alltoallw_init_c, exchange<true>);
}

// The other way round, where only the large-count form is right.
void widen_neighbour_exchanges() {
  define(with_emulation.Neighbor_alltoallw, exchange<true>);
  define(with_emulation.Ineighbor_alltoallw, exchange<true>);
  define(with_emulation.Neighbor_alltoallw_init, exchange<true>);
}

}  // namespace mpimux::emulate
