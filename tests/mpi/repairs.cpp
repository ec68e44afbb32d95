// Calls that some back ends get wrong by themselves.
#include <cstring>

#include "support.hpp"

namespace {

// Each rank sends 100 * rank + the block's place, in each form of the call. `expected` is what arrives.
void check_neighbour_blocks(MPI_Comm comm, int outward, const std::vector<int>& expected) {
  std::vector<int> sent(outward + 1);
  std::iota(sent.begin(), sent.end(), 100 * rank_in(comm));
  const std::vector<int> ones(8, 1);
  const std::vector<int> places{0, 1, 2, 3, 4, 5, 6, 7};
  const std::vector<MPI_Aint> bytes{0, 4, 8, 12, 16, 20, 24, 28};
  const std::vector<MPI_Datatype> types(8, MPI_INT);
  for (int form = 0; form < (MPI_VERSION >= 4 ? 7 : 6); ++form) {
    CAPTURE(form);
    std::vector<int> got(expected.size() + 1, -1);
    MPI_Request request = MPI_REQUEST_NULL;
    const auto uniform = [&](auto call, auto... last) {
      OK(call(sent.data(), 1, MPI_INT, got.data(), 1, MPI_INT, comm, last...));
    };
    const auto listed = [&](auto call, auto* where, auto type, auto... last) {
      OK(call(sent.data(), ones.data(), where, type, got.data(), ones.data(), where, type, comm, last...));
    };
    if (form == 0) uniform(MPI_Neighbor_alltoall);
    if (form == 1) uniform(MPI_Ineighbor_alltoall, &request);
    if (form == 2) listed(MPI_Neighbor_alltoallv, places.data(), MPI_INT);
    if (form == 3) listed(MPI_Ineighbor_alltoallv, places.data(), MPI_INT, &request);
    if (form == 4) listed(MPI_Neighbor_alltoallw, bytes.data(), types.data());
    if (form == 5) listed(MPI_Ineighbor_alltoallw, bytes.data(), types.data(), &request);
#if MPI_VERSION >= 4
    if (form == 6) uniform(MPI_Neighbor_alltoall_init, MPI_INFO_NULL, &request);
    if (form == 6) OK(MPI_Start(&request));
#endif
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (request != MPI_REQUEST_NULL) OK(MPI_Request_free(&request));
    for (std::size_t i = 0; i < expected.size(); ++i) CHECK(got[i] == expected[i]);
  }
}

}  // namespace

TEST_CASE("in a periodic dimension of one or two ranks, each block arrives from its own side") {
  const std::array sizes{size_of(), 1, 1};
  const std::array periodic{1, 1, 1};
  MPI_Comm grid = MPI_COMM_NULL;
  OK(MPI_Cart_create(MPI_COMM_WORLD, 3, sizes.data(), periodic.data(), 0, &grid));
  const int own = 100 * rank_in();
  check_neighbour_blocks(grid, 6, {100 * left() + 1, 100 * right(), own + 3, own + 2, own + 5, own + 4});
  OK(MPI_Comm_free(&grid));
}

TEST_CASE("two edges of a rank to itself match in order") {
  const int edges = 2;
  const std::array<int, 2> self{};
  MPI_Comm graph = MPI_COMM_NULL;
  OK(MPI_Graph_create(MPI_COMM_SELF, 1, &edges, self.data(), 0, &graph));
  check_neighbour_blocks(graph, 2, {0, 1});
  OK(MPI_Comm_free(&graph));
}

TEST_CASE("repeated edges of a graph match in order, though only their receiver has any") {
  const bool is_first = rank_in() == 0;
  const bool is_second = rank_in() == 1;
  const std::array<int, 3> first{};
  const std::array second{1, 1, 1};
  const int in = is_second ? 3 : is_first ? 1 : 0;
  const int out = is_first ? 3 : is_second ? 1 : 0;
  const int* const peers = is_first ? second.data() : first.data();
  MPI_Comm graph = MPI_COMM_NULL;
  OK(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in, peers, MPI_UNWEIGHTED, out, peers, MPI_UNWEIGHTED,
                                    MPI_INFO_NULL, 0, &graph));
  check_neighbour_blocks(graph, out, is_second ? std::vector{0, 1, 2} : std::vector<int>(in, 100));
  OK(MPI_Comm_free(&graph));
}

TEST_CASE("MPI_Alltoallw on one rank counts its places in bytes") {
  std::array<int, 64> sent{};
  std::array<int, 64> got{};
  std::iota(sent.begin(), sent.end(), 0);
  const int count = 2;
  const int from = 3 * sizeof(int);
  const int to = 5 * sizeof(int);
  MPI_Datatype type = MPI_INT;
  OK(MPI_Alltoallw(sent.data(), &count, &from, &type, got.data(), &count, &to, &type, MPI_COMM_SELF));
  CHECK((got[5] == 3 && got[6] == 4));
}

TEST_CASE("MPI_Allgatherv on one rank keeps to its place") {
  const std::array sent{1, 2};
  std::array<int, 5> got{};
  const int count = 2;
  const int place = 3;
  OK(MPI_Allgatherv(sent.data(), count, MPI_INT, got.data(), &count, &place, MPI_INT, MPI_COMM_SELF));
  CHECK(got == std::array{0, 0, 0, 1, 2});
}

TEST_CASE("MPI_Ialltoallw reads one datatype for each rank, however many neighbours there are") {
  const std::vector<int> ones(8, 1);
  MPI_Comm grid = MPI_COMM_NULL;
  OK(MPI_Cart_create(MPI_COMM_SELF, 8, ones.data(), ones.data(), 0, &grid));
  // What follows the one datatype is no handle.
  std::array<MPI_Datatype, 40> types{};
  std::memset(types.data(), 0x55, sizeof types);
  types[0] = MPI_INT;
  const int sent = 7;
  const int start = 0;
  int got = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Ialltoallw(&sent, ones.data(), &start, types.data(), &got, ones.data(), &start, types.data(), grid,
                    &request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK(got == sent);
  OK(MPI_Comm_free(&grid));
}

TEST_CASE("the root of a reduction over an intercommunicator needs no send buffer") {
  if (size_of() != 2) SKIP("it takes two ranks");
  MPI_Comm between = MPI_COMM_NULL;
  OK(MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, right(), 0, &between));
  int value = 5 * rank_in();
  OK(rank_in() == 0 ? MPI_Reduce(nullptr, &value, 1, MPI_INT, MPI_SUM, MPI_ROOT, between)
                    : MPI_Reduce(&value, nullptr, 1, MPI_INT, MPI_SUM, 0, between));
  CHECK(value == 5);
  OK(MPI_Comm_free(&between));
}

TEST_CASE("a window lies at its base, whatever that is a multiple of") {
  alignas(16) std::array<int, 8> memory{};
  for (int offset = 0; offset < 4; ++offset) {
    MPI_Win win = MPI_WIN_NULL;
    const int value = 10 + offset;
    OK(MPI_Win_create(&memory[offset], sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    OK(MPI_Win_fence(0, win));
    OK(MPI_Put(&value, 1, MPI_INT, right(), 0, 1, MPI_INT, win));
    OK(MPI_Win_fence(0, win));
    OK(MPI_Win_free(&win));
  }
  CHECK(memory == std::array{10, 11, 12, 13, 0, 0, 0, 0});
}
