// MPI_THREAD_MULTIPLE.
#include <atomic>
#include <thread>

#include "support.hpp"

namespace {

#if MPI_VERSION >= 5
// Requests that older back ends have only by emulation, and one whose arrays are kept.
bool with_attachments(MPI_Comm comm, int number) {
  std::array<int, 4> got{};
  std::array<MPI_Request, 5> requests{};
  static const int one = 1;
  static const int zero = 0;
  static const MPI_Datatype type = MPI_INT;
  MPI_Isendrecv(&number, 1, MPI_INT, 0, 0, got.data(), 1, MPI_INT, 0, 0, comm, requests.data());
  MPI_Ialltoallw(&number, &one, &zero, &type, &got[1], &one, &zero, &type, comm, &requests[1]);
  MPI_Ibsend(&number, 1, MPI_INT, 0, 1, comm, &requests[2]);
  MPI_Recv(&got[2], 1, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
  MPI_Precv_init(&got[3], 1, 1, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &requests[3]);
  MPI_Psend_init(&number, 1, 1, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &requests[4]);
  MPI_Startall(2, &requests[3]);
  MPI_Pready(0, requests[4]);
  MPI_Waitall(5, requests.data(), MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[3]);
  MPI_Request_free(&requests[4]);
  return got == std::array{number, number, number, number};
}
#endif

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
#if MPI_VERSION >= 5
        // Long pauses between them let the route close and open again.
        MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
        for (int i = 0; i < 9000; ++i) wrong += (i % 300 < 5 ? with_attachments : one_round)(comm, i) ? 0 : 1;
#endif
      });
    }
  }
  CHECK(wrong == 0);
  for (auto& comm : comms) OK(MPI_Comm_free(&comm));
}
