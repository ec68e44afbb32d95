// Asks the MPI for the lengths of array arguments.
#include "common/lengths.hpp"

#include <utility>

#include "common/internal_calls.hpp"

namespace mpimux::length {
namespace {

// A null or zeroed handle must raise its error once, in the program's own call.
bool usable(MPI_Comm comm) { return comm != MPI_COMM_NULL && comm != nullptr; }

int ask(int (*query)(MPI_Comm, int*), MPI_Comm comm) {
  int answer = 0;
  return usable(comm) && query(comm, &answer) == MPI_SUCCESS ? answer : 0;
}

struct Degrees {
  int in = 0, out = 0;
};

Degrees degrees(MPI_Comm comm) {
  Degrees found;
  int weighted = 0;
  switch (ask(internal_calls.Topo_test, comm)) {
    case MPI_CART: found.in = found.out = 2 * ask(internal_calls.Cartdim_get, comm); break;
    case MPI_GRAPH:
      internal_calls.Graph_neighbors_count(comm, ask(internal_calls.Comm_rank, comm), &found.in);
      found.out = found.in;
      break;
    case MPI_DIST_GRAPH:
      internal_calls.Dist_graph_neighbors_count(comm, &found.in, &found.out, &weighted);
      break;
    default: break;
  }
  return found;
}

}  // namespace

int members(MPI_Comm comm) { return ask(internal_calls.Comm_size, comm); }

int peers(MPI_Comm comm) {
  int answer = 0;
  if (!usable(comm) || internal_calls.Comm_test_inter(comm, &answer) != MPI_SUCCESS) return 0;
  const auto size_of =
      std::exchange(answer, 0) != 0 ? internal_calls.Comm_remote_size : internal_calls.Comm_size;
  size_of(comm, &answer);
  return answer;
}

int peers_at_root(MPI_Comm comm, int root) { return at_root(comm, root, peers(comm)); }

int at_root(MPI_Comm comm, int root, int length) {
  if (!usable(comm)) return 0;
  return root == (ask(internal_calls.Comm_test_inter, comm) ? MPI_ROOT : ask(internal_calls.Comm_rank, comm))
             ? length
             : 0;
}

int dimensions(MPI_Comm comm) {
  return ask(internal_calls.Topo_test, comm) == MPI_CART ? ask(internal_calls.Cartdim_get, comm) : 0;
}
int in_degree(MPI_Comm comm) { return degrees(comm).in; }
int out_degree(MPI_Comm comm) { return degrees(comm).out; }

MPI_Count sum(const int* values, int count) {
  MPI_Count total = 0;
  for (int i = 0; values != nullptr && i < count; ++i) {
    if (values[i] < 0) return 0;
    total += values[i];
  }
  return total;
}

}  // namespace mpimux::length
