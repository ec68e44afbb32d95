// Requests, statuses and their arrays.
#include <pthread.h>

#include <algorithm>
#include <cstring>

#include "support.hpp"

namespace {

constexpr int untouched = 12345;

// Every third request is null, every third receives from nobody, and the others from this rank.
struct Mixed {
  explicit Mixed(int length) : values(length, -1), requests(length, MPI_REQUEST_NULL), statuses(length) {
    for (int i = 0; i < length; ++i) {
      statuses[i].MPI_ERROR = untouched;
      if (i % 3 != 1)
        OK(MPI_Irecv(&values[i], 1, MPI_INT, i % 3 == 0 ? MPI_ANY_SOURCE : MPI_PROC_NULL, i, comm,
                     &requests[i]));
    }
    for (int i = 0; i < length; i += 3) OK(MPI_Send(&i, 1, MPI_INT, 0, i, comm));
  }

  void check(int i, const MPI_Status& status) const {
    CAPTURE(i);
    REQUIRE(requests[i] == MPI_REQUEST_NULL);
    if (i % 3 == 2 && forgets_null_source) return;
    REQUIRE(status.MPI_TAG == (i % 3 == 0 ? i : MPI_ANY_TAG));
    REQUIRE(count_of(status) == (i % 3 == 0 ? 1 : 0));
    if (i % 3 == 0) REQUIRE(status.MPI_SOURCE == 0);
    if (i % 3 == 0) REQUIRE(values[i] == i);
    if (i % 3 == 1) REQUIRE(status.MPI_SOURCE == MPI_ANY_SOURCE);
    if (i % 3 == 2) REQUIRE(status.MPI_SOURCE == MPI_PROC_NULL);
  }

  // This release gives a nonblocking receive from MPI_PROC_NULL a status of zeros.
  bool forgets_null_source = runs_on("4.0.2");
  Duplicate comm{MPI_COMM_SELF};
  std::vector<int> values;
  std::vector<MPI_Request> requests;
  std::vector<MPI_Status> statuses;
};

// Around each point where the converters change their method.
constexpr std::array lengths{1, 2, 3, 7, 8, 9, 16, 17, 33, 128, 129, 256, 257, 1000};

}  // namespace

TEST_CASE("waitall and testall") {
  for (const int length : lengths) {
    Mixed waited(length);
    OK(MPI_Waitall(length, waited.requests.data(), waited.statuses.data()));
    for (int i = 0; i < length; ++i) waited.check(i, waited.statuses[i]);

    Mixed tested(length);
    for (int done = 0; done == 0;)
      OK(MPI_Testall(length, tested.requests.data(), &done, tested.statuses.data()));
    for (int i = 0; i < length; ++i) tested.check(i, tested.statuses[i]);
  }
}

TEST_CASE("waitany and waitsome") {
  for (const int length : lengths) {
    const int active = length - (length + 1) / 3;
    Mixed any(length);
    int index = 0;
    for (int n = 0; n < active; ++n) {
      OK(MPI_Waitany(length, any.requests.data(), &index, any.statuses.data()));
      any.check(index, any.statuses[0]);
    }
    OK(MPI_Waitany(length, any.requests.data(), &index, any.statuses.data()));
    CHECK(index == MPI_UNDEFINED);
    CHECK(any.statuses[0].MPI_SOURCE == MPI_ANY_SOURCE);

    Mixed some(length);
    std::vector<int> indices(length);
    int count = 0;
    for (int left_over = active; left_over > 0; left_over -= count) {
      OK(MPI_Waitsome(length, some.requests.data(), &count, indices.data(), some.statuses.data()));
      REQUIRE(count > 0);
      for (int n = 0; n < count; ++n) some.check(indices[n], some.statuses[n]);
    }
    OK(MPI_Testsome(length, some.requests.data(), &count, indices.data(), MPI_STATUSES_IGNORE));
    CHECK(count == MPI_UNDEFINED);
  }
}

TEST_CASE("persistent requests stay, and completed ones become null, with statuses ignored") {
  const Duplicate comm(MPI_COMM_SELF);
  for (const int pairs : {1, 4, 8, 9, 200}) {
    std::vector<int> received(pairs);
    std::vector<MPI_Request> requests(std::size_t{2} * pairs);
    for (int i = 0; i < pairs; ++i) OK(MPI_Recv_init(&received[i], 1, MPI_INT, 0, i, comm, &requests[i]));
    const std::vector<MPI_Request> persistent(requests.begin(), requests.begin() + pairs);
    for (int round = 1; round < 3; ++round) {
      OK(MPI_Startall(pairs, requests.data()));
      for (int i = 0; i < pairs; ++i) OK(MPI_Isend(&round, 1, MPI_INT, 0, i, comm, &requests[pairs + i]));
      OK(MPI_Waitall(2 * pairs, requests.data(), MPI_STATUSES_IGNORE));
      CHECK(received == std::vector<int>(pairs, round));
      CHECK(std::equal(persistent.begin(), persistent.end(), requests.begin()));
      CHECK(std::count(requests.begin(), requests.end(), MPI_REQUEST_NULL) == pairs);
    }
    for (int i = 0; i < pairs; ++i) OK(MPI_Request_free(&requests[i]));
    CHECK(requests[0] == MPI_REQUEST_NULL);
  }
}

TEST_CASE("two million requests in one call, on a small stack") {
  pthread_attr_t small{};
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 20);
  const auto work = [](void*) -> void* {
    constexpr int length = 2000000;
    std::vector<MPI_Request> requests(length, MPI_REQUEST_NULL);
    std::vector<MPI_Status> statuses(length);
    int value = 0;
    OK(MPI_Irecv(&value, 1, MPI_INT, 0, 6, MPI_COMM_SELF, &requests.back()));
    OK(MPI_Send(&length, 1, MPI_INT, 0, 6, MPI_COMM_SELF));
    OK(MPI_Waitall(length, requests.data(), statuses.data()));
    CHECK(statuses.back().MPI_TAG == 6);
    CHECK(statuses.front().MPI_TAG == MPI_ANY_TAG);
    CHECK(requests.back() == MPI_REQUEST_NULL);
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &small, work, nullptr) == 0);
  pthread_join(thread, nullptr);
}

TEST_CASE("MPI_ERROR is left alone") {
  Mixed mixed(7);
  const int sent = 1;
  int received = 0;
  OK(MPI_Wait(mixed.requests.data(), mixed.statuses.data()));
  OK(MPI_Wait(&mixed.requests[2], &mixed.statuses[2]));
  OK(MPI_Sendrecv(&sent, 1, MPI_INT, 0, 99, &received, 1, MPI_INT, 0, 99, mixed.comm, &mixed.statuses[1]));
  OK(MPI_Waitall(4, &mixed.requests[3], &mixed.statuses[3]));
  for (const int i : {0, 1, 2, 3, 6}) CHECK(mixed.statuses[i].MPI_ERROR == untouched);
}

TEST_CASE("a status keeps cancellation and counts above 2^31") {
  int value = 0;
  int cancelled = 0;
  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
  for (auto& request : requests) {
    OK(MPI_Irecv(&value, 1, MPI_INT, 0, 77, MPI_COMM_SELF, &request));
    OK(MPI_Cancel(&request));
  }
  OK(MPI_Wait(requests.data(), statuses.data()));
  OK(MPI_Waitall(1, &requests[1], &statuses[1]));
  for (const auto& status : statuses) {
    OK(MPI_Test_cancelled(&status, &cancelled));
    CHECK(cancelled != 0);
  }
  MPI_Status& status = statuses[0];
  status.MPI_SOURCE = MPI_PROC_NULL;
  status.MPI_ERROR = untouched;
  MPI_Count elements = 0;
  OK(MPI_Status_set_elements_x(&status, MPI_INT, 5000000003));
  OK(MPI_Get_elements_x(&status, MPI_INT, &elements));
  CHECK(elements == 5000000003);
  CHECK(count_of(status) == MPI_UNDEFINED);
  OK(MPI_Test_cancelled(&status, &cancelled));
  CHECK(cancelled != 0);
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL);
  CHECK(status.MPI_ERROR == untouched);
}

namespace {

struct Exchange {
  Exchange() {
    for (int i = 0; i < size; ++i) places[i] = i * static_cast<int>(sizeof(int));
  }
  MPI_Request start(MPI_Comm comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_Ialltoallw(sent.data(), ones.data(), places.data(), types.data(), received.data(), ones.data(),
                      places.data(), types.data(), comm, &request));
    return request;
  }
  int size = size_of();
  std::vector<int> sent = std::vector<int>(size, rank_in()), received = std::vector<int>(size, -1);
  std::vector<int> ones = std::vector<int>(size, 1), places = ones;
  std::vector<MPI_Datatype> types = std::vector<MPI_Datatype>(size, MPI_INT);
};

}  // namespace

TEST_CASE("converted arrays outlive the call, however the request is completed") {
  constexpr int count = 20;
  std::vector<Exchange> exchanges(count);
  std::vector<MPI_Request> requests;
  requests.reserve(count);
  for (auto& exchange : exchanges) requests.push_back(exchange.start(MPI_COMM_WORLD));
  // Anything freed too early is now overwritten.
  std::vector<std::string> litter;
  for (std::size_t size = 16; size < 2000; ++size) litter.emplace_back(size % 200, '\xff');
  int done = 0;
  int index = 0;
  requests[0] = MPI_Request_f2c(MPI_Request_c2f(requests[0]));
  while (done == 0) OK(MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE));
  OK(MPI_Wait(requests.data(), MPI_STATUS_IGNORE));
  OK(MPI_Waitany(count, requests.data(), &index, MPI_STATUS_IGNORE));
  OK(MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE));
  for (done = 0; done == 0;) OK(MPI_Testall(count, requests.data(), &done, MPI_STATUSES_IGNORE));
  CHECK(requests == std::vector<MPI_Request>(count, MPI_REQUEST_NULL));
  for (const auto& exchange : exchanges) {
    CHECK(exchange.received.back() == exchange.size - 1);
    CHECK(exchange.types[0] == MPI_INT);
  }
}

// Each round has eleven calls.
static void check_flat_memory(int rounds) {
  Exchange exchange;
  const auto round = [&] {
    int value = 0;
    int keyval = 0;
    MPI_Op op = MPI_OP_NULL;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, exchange.start(MPI_COMM_SELF)};
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, requests.data());
    MPI_Send(&keyval, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    static_cast<void>(MPI_Request_c2f(requests[1]));
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &op);
    MPI_Op_free(&op);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, &value);
    MPI_Comm_free_keyval(&keyval);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_free(&type);
  };
  for (int i = 0; i < 1000; ++i) round();
  // No rank may run ahead: Intel MPI allocates half a MiB for messages that come unexpected.
  const Duplicate comm;
  std::vector<MPI_Request> finished(size_of());
  for (int rank = 0; rank < size_of(); ++rank)
    OK(MPI_Irecv(nullptr, 0, MPI_INT, rank, 0, comm, &finished[rank]));
  OK(MPI_Barrier(comm));
  const long before = heap_in_use();
  for (int i = 0; i < rounds; ++i) round();
  CHECK(heap_in_use() - before < 100000);
  for (int rank = 0; rank < size_of(); ++rank) OK(MPI_Send(nullptr, 0, MPI_INT, rank, 0, comm));
  OK(MPI_Waitall(size_of(), finished.data(), MPI_STATUSES_IGNORE));
}

TEST_CASE("memory stays flat over a million calls") { check_flat_memory(100000); }
TEST_CASE("memory stays flat over a hundred million calls" * doctest::test_suite("soak")) {
  check_flat_memory(10000000);
}
