// Collectives whose ranks call different count forms, and more persistent ones than a back end has
// communicators.
#include <functional>

#include "support.hpp"

TEST_CASE("long blocks pass between neighbours that call different count forms") {
  constexpr int length = 3 << 20;
  const int ranks = size_of();
  const int periodic = 1;
  MPI_Comm ring = MPI_COMM_NULL;
  OK(MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &ring));
  std::vector<int> sent(2 * length + 1, 10 * rank_in());
  std::fill(sent.begin() + length, sent.end(), 10 * rank_in() + 1);
  // First both blocks are long, and then only the one that travels to the left.
  for (const int rightward : {length, 1}) {
    std::vector<int> got(sent.size(), -1);
    const auto exchange = [&]<class Count, class Place>(auto call, Count, Place) {
      const std::array<Count, 2> sendcounts{length, rightward};
      const std::array<Count, 2> recvcounts{rightward, length};
      const std::array<Place, 2> places{0, length};
      MPI_Request request = MPI_REQUEST_NULL;
      OK(call(sent.data(), sendcounts.data(), places.data(), MPI_INT, got.data(), recvcounts.data(),
              places.data(), MPI_INT, ring, &request));
      OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    };
    rank_in() == 0 ? exchange(MPI_Ineighbor_alltoallv_c, MPI_Count{}, MPI_Aint{})
                   : exchange(MPI_Ineighbor_alltoallv, 0, 0);
    CHECK((got[0] == 10 * left() + 1 && got[rightward - 1] == got[0]));
    CHECK((got[length] == 10 * right() && got[2 * length - 1] == got[length] && got.back() == -1));
  }
  OK(MPI_Comm_free(&ring));
}

TEST_CASE("thousands of persistent collectives exist at once, and the last give what the first give") {
  const int ranks = size_of();
  const int periodic = 1;
  MPI_Comm comm = MPI_COMM_NULL;
  OK(MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &comm));
  std::vector<int> in(4 * ranks);
  std::iota(in.begin(), in.end(), 100 * rank_in());
  const std::vector<int> twos(ranks, 2);
  std::vector<int> places(ranks);
  for (int i = 0; i < ranks; ++i) places[i] = 3 * (ranks - 1 - i);
  const auto* const sent = in.data();
  const auto* const counts = twos.data();
  const auto* const at = places.data();
  MPI_Op taking_first = MPI_OP_NULL;
  OK(MPI_Op_create(
      [](void* first, void* second, int* count, MPI_Datatype*) {
        for (int i = 0; i < *count; ++i) static_cast<int*>(second)[i] = static_cast<int*>(first)[i];
      },
      0, &taking_first));

  using Call = std::function<int(int*, MPI_Request*)>;
#define CALL(name, ...) \
  [&](int* got, MPI_Request* request) { return MPI_##name##_init(__VA_ARGS__, comm, MPI_INFO_NULL, request); }
  const std::vector<Call> calls{
      CALL(Bcast, got, 3, MPI_INT, 1),
      CALL(Gather, sent, 2, MPI_INT, got, 2, MPI_INT, 1),
      CALL(Gatherv, rank_in() == 0 ? MPI_IN_PLACE : sent, 2, MPI_INT, got, counts, at, MPI_INT, 0),
      CALL(Scatter, sent, 2, MPI_INT, got, 2, MPI_INT, 1),
      CALL(Scatterv, sent, counts, at, MPI_INT, got, 2, MPI_INT, 0),
      CALL(Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 2, MPI_INT),
      CALL(Allgatherv, sent, 2, MPI_INT, got, counts, at, MPI_INT),
      CALL(Alltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 2, MPI_INT),
      CALL(Alltoallv, sent, counts, at, MPI_INT, got, counts, at, MPI_INT),
      CALL(Neighbor_allgather, sent, 2, MPI_INT, got, 2, MPI_INT),
      CALL(Neighbor_alltoall, sent, 2, MPI_INT, got, 2, MPI_INT),
      CALL(Reduce, sent, got, 3, MPI_INT, taking_first, 1),
      CALL(Allreduce, MPI_IN_PLACE, got, 3, MPI_INT, MPI_SUM),
      CALL(Scan, sent, got, 3, MPI_INT, MPI_SUM),
      CALL(Reduce_scatter, sent, got, counts, MPI_INT, MPI_MAX),
      CALL(Reduce_scatter_block, sent, got, 2, MPI_INT, MPI_SUM)};
#undef CALL

  // Odd ranks start them in the opposite order.
  const auto results = [&] {
    std::vector<std::vector<int>> got(calls.size(), in);
    std::vector<MPI_Request> requests(calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) OK(calls[i](got[i].data(), &requests[i]));
    const bool keeps_order = rank_in() % 2 == 0;
    for (int round = 0; round < 2; ++round) {
      for (std::size_t i = 0; i < calls.size(); ++i)
        OK(MPI_Start(&requests[keeps_order ? i : calls.size() - 1 - i]));
      OK(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    }
    for (MPI_Request& request : requests) OK(MPI_Request_free(&request));
    return got;
  };
  const auto first = results();
  std::vector<MPI_Request> barriers(3000);
  for (MPI_Request& barrier : barriers) OK(MPI_Barrier_init(comm, MPI_INFO_NULL, &barrier));
  OK(MPI_Start(&barriers.back()));
  OK(MPI_Wait(&barriers.back(), MPI_STATUS_IGNORE));
  CHECK(results() == first);
  for (MPI_Request& barrier : barriers) OK(MPI_Request_free(&barrier));
  OK(MPI_Op_free(&taking_first));
  OK(MPI_Comm_free(&comm));
}
