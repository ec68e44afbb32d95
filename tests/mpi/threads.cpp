// MPI_THREAD_MULTIPLE.
#include <atomic>
#include <thread>

#include "support.hpp"

namespace {

bool one_round(MPI_Comm comm, int number) {
  int received = -1;
  int sum = 1;
  MPI_Op op = MPI_OP_NULL;
  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, requests.data());
  MPI_Isend(&number, 1, MPI_INT, 0, number, comm, &requests[1]);
  MPI_Waitall(2, requests.data(), statuses.data());
  MPI_Op_create(
      [](void* in, void* inout, int*, MPI_Datatype*) { *static_cast<int*>(inout) += *static_cast<int*>(in); },
      1, &op);
  MPI_Reduce_local(&number, &sum, 1, MPI_INT, op);
  MPI_Op_free(&op);
  return received == number && statuses[0].MPI_TAG == number && sum == number + 1 &&
         error_class(MPI_ERR_ROOT) == MPI_ERR_ROOT;
}

}  // namespace

TEST_CASE("threads use requests, callbacks and errors at once" * doctest::test_suite("apart")) {
  int level = -1;
  OK(MPI_Query_thread(&level));
  REQUIRE(level == MPI_THREAD_MULTIPLE);
  std::array<MPI_Comm, 4> comms{};
  for (auto& comm : comms) OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(comms.size());
    for (MPI_Comm comm : comms) {
      threads.emplace_back([&wrong, comm] {
        for (int i = 0; i < 3000; ++i) wrong += one_round(comm, i) ? 0 : 1;
      });
    }
  }
  CHECK(wrong == 0);
  for (auto& comm : comms) OK(MPI_Comm_free(&comm));
}
