// Finds a rank's neighbours, and exchanges blocks by the w-collectives.
#include "emulate/collectives/form.hpp"

#include "common/lengths.hpp"
#include "requests/lifetime.hpp"

namespace mpimux::emulate {
namespace {

// `call` gets the arrays of both sides.
template <class Count, class Place, class Call>
void with_arrays(int outward, const Side& sent, int inward, const Side& received, const Form& form,
                 Call call) {
  const std::size_t all = std::size_t{1} + outward + inward;
  auto memory = requests::RequestArrays::make(all * (sizeof(MPI_Datatype) + sizeof(Place) + sizeof(Count)));
  require(memory != nullptr, MPI_ERR_NO_MEM, form.comm);
  auto* const types = memory->data<MPI_Datatype>();
  auto* const places = reinterpret_cast<Place*>(types + all);
  auto* const counts = reinterpret_cast<Count*>(places + all);
  std::vector<Type> made;
  for (int i = 0; i < outward + inward; ++i) {
    Block block = i < outward ? sent(i) : received(i - outward);
    require(block.length >= 0, MPI_ERR_COUNT, form.comm);
    if (block.length != static_cast<Count>(block.length) || block.place != static_cast<Place>(block.place))
      block = {1, 0, made.emplace_back(joined(1, [&](MPI_Count) { return block; })).committed()};
    counts[i] = static_cast<Count>(block.length);
    places[i] = static_cast<Place>(block.place);
    types[i] = block.type;
  }
  call(counts, places, types, counts + outward, places + outward, types + outward);
  if (form.request != nullptr)
    requests::RequestArrays::leave_to(*form.request, form.persistent, std::move(memory));
}

}  // namespace

Neighbours::Neighbours(MPI_Comm comm)
    : sources(length::in_degree(comm)), destinations(length::out_degree(comm)) {
  const auto in = static_cast<int>(sources.size());
  const auto out = static_cast<int>(destinations.size());
  if (in + out == 0) return;
  const int topology = result_of<int>(back_end.Topo_test, comm);
  if (topology == MPI_DIST_GRAPH) {
    std::vector<int> weights(in + out + 1);
    // With one spare element, as an empty array must not be null.
    sources.reserve(in + 1);
    destinations.reserve(out + 1);
    check(back_end.Dist_graph_neighbors(comm, in, sources.data(), weights.data(), out, destinations.data(),
                                        weights.data() + in));
    return;
  }
  is_grid = topology == MPI_CART;
  for (int i = 0; is_grid && i < in; i += 2)
    check(back_end.Cart_shift(comm, i / 2, 1, &sources[i], &sources[i + 1]));
  if (!is_grid)
    check(back_end.Graph_neighbors(comm, result_of<int>(back_end.Comm_rank, comm), in, sources.data()));
  destinations = sources;
}

void exchange_blocks(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received,
                     const Form& form) {
  const int peers = length::peers(form.comm);
  with_arrays<int, int>(peers, sendbuf == MPI_IN_PLACE ? same(0, MPI_BYTE) : sent, peers, received, form,
                        [&](auto* counts, auto* places, auto* types, auto... receiving) {
                          form.call_one_of(with_emulation.Alltoallw, with_emulation.Ialltoallw,
                                           with_emulation.Alltoallw_init, sendbuf, counts, places, types,
                                           recvbuf, receiving...);
                        });
}

void exchange_with_neighbours(const Table& table, const void* sendbuf, const Side& sent, void* recvbuf,
                              const Side& received, const Form& form) {
  const auto call = [&]<class Count>(Count, auto... forms) {
    with_arrays<Count, MPI_Aint>(length::out_degree(form.comm), sent, length::in_degree(form.comm), received,
                                 form, [&](auto* counts, auto* places, auto* types, auto... receiving) {
                                   form.call_one_of(forms..., sendbuf, counts, places, types, recvbuf,
                                                    receiving...);
                                 });
  };
  if (lacks(with_emulation.Neighbor_alltoallw_c) ||
      (form.persistent && lacks(with_emulation.Neighbor_alltoallw_init_c))) {
    call(int{}, table.Neighbor_alltoallw, table.Ineighbor_alltoallw, table.Neighbor_alltoallw_init);
  } else {
    call(MPI_Count{}, table.Neighbor_alltoallw_c, table.Ineighbor_alltoallw_c,
         table.Neighbor_alltoallw_init_c);
  }
}

}  // namespace mpimux::emulate
