// Watches the making of topologies, and repairs a call that only they break.
#include "emulate/repairs/topologies.hpp"

#include "emulate/collectives/flat.hpp"

namespace mpimux::emulate {
namespace {

struct Hooks : std::vector<void (*)(MPI_Comm)> {};

LateRoute with_topology;

}  // namespace

void on_new_topology(void (*hook)(MPI_Comm)) {
  the<Hooks>().push_back(hook);
  if (the<Hooks>().size() > 1) return;
  wrap_each<&Table::Cart_create, &Table::Cart_sub, &Table::Graph_create, &Table::Dist_graph_create,
            &Table::Dist_graph_create_adjacent>(Stage::repair, [](auto next, auto... arguments) {
    check(next(arguments...));
    for (const auto each : the<Hooks>()) each(*argument_of_type<MPI_Comm*>(arguments...));
  });
}

// Open MPI 4.1 takes the number of neighbours for the length of the arrays of datatypes.
void exchange_flat_on_topologies() {
  on_new_topology([](MPI_Comm /*comm*/) { with_topology.open(); });
  wrap_each<&Table::Ialltoallw, &Table::Alltoallw_init>(
      Stage::repair,
      [](auto next, const void* sendbuf, const int* sendcounts, const int* sendplaces,
         const MPI_Datatype* sendtypes, void* recvbuf, const int* counts, const int* places,
         const MPI_Datatype* types, MPI_Comm comm, auto... last) {
        if (!has_channels(comm) || result_of<int>(back_end.Topo_test, comm) == MPI_UNDEFINED)
          return check(next(sendbuf, sendcounts, sendplaces, sendtypes, recvbuf, counts, places, types, comm,
                            last...));
        flat::exchange(sendbuf, blocks_of(sendcounts, sendplaces, sendtypes), recvbuf,
                       blocks_of(counts, places, types), Form(comm, last...));
      },
      &with_topology);
}

}  // namespace mpimux::emulate
