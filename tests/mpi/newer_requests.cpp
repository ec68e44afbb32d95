// The requests of MPI 4 and 5, which old back ends get by emulation.
#include <mpimux.h>

#include "support.hpp"

namespace {

// Each way to complete two requests.
void complete_pair(int way, MPI_Request* requests, MPI_Status* statuses) {
  int flag = 0;
  int index = 0;
  std::array<int, 2> indices{};
  std::array<MPI_Status, 2> some{};
  if (way == 0) OK(MPI_Waitall(2, requests, statuses));
  while (way == 1 && flag == 0) OK(MPI_Testall(2, requests, &flag, statuses));
  for (int left_to_do = way < 2 ? 0 : 2; left_to_do > 0;) {
    int count = 1;
    if (way == 2) OK(MPI_Waitany(2, requests, indices.data(), some.data()));
    if (way == 3) OK(MPI_Testany(2, requests, indices.data(), &count, some.data()));
    if (way == 4) OK(MPI_Waitsome(2, requests, &count, indices.data(), some.data()));
    if (way == 5) OK(MPI_Testsome(2, requests, &count, indices.data(), some.data()));
    for (index = 0; index < count; ++index, --left_to_do) statuses[indices.at(index)] = some.at(index);
  }
}

bool is_emulated(const char* function) {
  return std::string_view(mpimux_function_source(function)) == "emulation";
}

}  // namespace

TEST_CASE("MPI_Isendrecv mixes with plain requests in every wait and test call") {
  const Duplicate comm;
  for (int way = 0; way < 6; ++way) {
    const std::array sent{rank_in(), way};
    std::array<int, 3> got{};
    int plain = -1;
    std::array<MPI_Request, 2> requests{};
    std::array<MPI_Status, 2> statuses{};
    OK(MPI_Irecv(&plain, 1, MPI_INT, left(), 1, comm, requests.data()));
    OK(MPI_Isendrecv(sent.data(), 2, MPI_INT, right(), 2, got.data(), 3, MPI_INT, MPI_ANY_SOURCE, 2, comm,
                     &requests[1]));
    OK(MPI_Send(&way, 1, MPI_INT, right(), 1, comm));
    complete_pair(way, requests.data(), statuses.data());
    CHECK((plain == way && got == std::array{left(), way, 0}));
    CHECK((requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL));
    CHECK((statuses[0].MPI_TAG == 1 && statuses[1].MPI_SOURCE == left() && count_of(statuses[1]) == 2));
  }
}

TEST_CASE("MPI_Isendrecv_replace progresses while the program blocks elsewhere") {
  const Duplicate comm;
  std::vector<int> data(1 << 20, rank_in());
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Isendrecv_replace(data.data(), 1 << 20, MPI_INT, right(), 0, left(), 0, comm, &request));
  if (rank_in() == 0) OK(MPI_Barrier(comm));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  if (rank_in() != 0) OK(MPI_Barrier(comm));
  CHECK(data == std::vector(1 << 20, left()));
}

TEST_CASE("persistent collectives restart, in any order, after their datatype and operator are freed") {
  const Duplicate comm;
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Op add = MPI_OP_NULL;
  OK(MPI_Type_contiguous(2, MPI_INT, &pair));
  OK(MPI_Type_commit(&pair));
  OK(MPI_Op_create(
      [](void* in, void* inout, int* count, MPI_Datatype*) {
        for (int i = 0; i < 2 * *count; ++i) static_cast<int*>(inout)[i] += static_cast<int*>(in)[i];
      },
      1, &add));
  std::array<int, 2> sums{};
  int told = 0;
  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
  OK(MPI_Allreduce_init(MPI_IN_PLACE, sums.data(), 1, pair, add, comm, MPI_INFO_NULL, requests.data()));
  OK(MPI_Bcast_init_c(&told, 1, MPI_INT, 0, comm, MPI_INFO_NULL, &requests[1]));
  const bool emulated = is_emulated("MPI_Allreduce_init");
  if (emulated) OK(MPI_Type_free(&pair) | MPI_Op_free(&add));
  for (int way = 0; way < 6; ++way) {
    sums = {1, way};
    told = rank_in() == 0 ? way : -1;
    const int first = emulated ? rank_in() % 2 : 0;
    OK(MPI_Start(&requests.at(first)));
    OK(MPI_Startall(1, &requests.at(1 - first)));
    complete_pair(way, requests.data(), statuses.data());
    CHECK((told == way && sums == std::array{size_of(), way * size_of()}));
  }
  for (MPI_Request& request : requests) OK(MPI_Request_free(&request));
  if (!emulated) OK(MPI_Type_free(&pair) | MPI_Op_free(&add));
}

TEST_CASE("partitioned messages match by order and communicator, and no wildcard takes them") {
  const Duplicate first;
  const Duplicate second;
  std::array<std::array<int, 4>, 3> sent{};
  std::array<std::array<int, 4>, 3> got{};
  std::array<MPI_Request, 6> requests{};
  int plain = -1;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  OK(MPI_Irecv(&plain, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, first, &wildcard));
  const std::array<MPI_Comm, 3> comms{first, first, second};
  for (const int i : {0, 1, 2})
    OK(MPI_Psend_init(sent[i].data(), 4, 1, MPI_INT, right(), 5, comms[i], MPI_INFO_NULL, &requests[i]));
  for (const int i : {2, 0, 1})
    OK(MPI_Precv_init(got[i].data(), 2, 2, MPI_INT, left(), 5, comms[i], MPI_INFO_NULL, &requests[3 + i]));
  for (int round = 0; round < 3; ++round) {
    OK(MPI_Startall(6, requests.data()));
    for (const int i : {2, 1, 0}) {
      sent[i] = {rank_in(), round, i, 7};
      OK(MPI_Pready(3, requests[i]));
      OK(MPI_Pready_range(0, 1, requests[i]));
      OK(MPI_Pready_list(1, std::array{2}.data(), requests[i]));
    }
    for (int arrived = 0; arrived == 0;) OK(MPI_Parrived(requests[3], 1, &arrived));
    CHECK(got[0][3] == 7);
    std::array<MPI_Status, 6> statuses{};
    OK(MPI_Waitall(6, requests.data(), statuses.data()));
    for (const int i : {0, 1, 2}) CHECK(got[i] == std::array{left(), round, i, 7});
    if (is_emulated("MPI_Precv_init"))
      CHECK((statuses[3].MPI_SOURCE == left() && statuses[3].MPI_TAG == 5 && count_of(statuses[3]) == 4));
  }
  for (MPI_Request& request : requests) OK(MPI_Request_free(&request));
  OK(MPI_Send(&sent[0][3], 1, MPI_INT, right(), 0, first));
  OK(MPI_Wait(&wildcard, MPI_STATUS_IGNORE));
  CHECK(plain == 7);
}

TEST_CASE("the status queries look at requests without completing them") {
  const Duplicate comm(MPI_COMM_SELF);
  std::array<int, 2> got{};
  std::array<MPI_Request, 4> requests{MPI_REQUEST_NULL};
  std::array<MPI_Status, 4> statuses{};
  std::array<int, 4> indices{};
  int flag = 0;
  int count = 0;
  OK(MPI_Recv_init(got.data(), 1, MPI_INT, 0, 0, comm, &requests[1]));
  OK(MPI_Request_get_status_any(2, requests.data(), indices.data(), &flag, statuses.data()));
  CHECK((flag != 0 && indices[0] == MPI_UNDEFINED));
  OK(MPI_Irecv(got.data(), 1, MPI_INT, 0, 2, comm, &requests[2]));
  OK(MPI_Irecv(&got[1], 1, MPI_INT, 0, 3, comm, &requests[3]));
  OK(MPI_Send(&count, 1, MPI_INT, 0, 3, comm));
  while (count == 0)
    OK(MPI_Request_get_status_some(4, requests.data(), &count, indices.data(), statuses.data()));
  CHECK((count == 1 && indices[0] == 3 && statuses[0].MPI_TAG == 3));
  OK(MPI_Request_get_status_any(4, requests.data(), indices.data(), &flag, statuses.data()));
  CHECK((flag != 0 && indices[0] == 3));
  OK(MPI_Request_get_status_all(4, requests.data(), &flag, statuses.data()));
  CHECK(flag == 0);
  OK(MPI_Send(&count, 1, MPI_INT, 0, 2, comm));
  while (flag == 0) OK(MPI_Request_get_status_all(4, requests.data(), &flag, statuses.data()));
  CHECK((statuses[2].MPI_TAG == 2 && requests[2] != MPI_REQUEST_NULL));
  OK(MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE));
  OK(MPI_Request_free(&requests[1]));
}

TEST_CASE("an automatic buffer takes any amount, and flushes") {
  const Duplicate comm;
  std::vector<int> data(1 << 18);
  MPI_Request persistent = MPI_REQUEST_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Bsend_init(data.data(), 1 << 18, MPI_INT, right(), 0, comm, &persistent));
  OK(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0));
  for (int i = 0; i < 21; ++i) {
    data.back() = i;
    if (i % 3 == 0) OK(MPI_Bsend_c(data.data(), 1 << 18, MPI_INT, right(), 0, comm));
    if (i % 3 == 1) OK(MPI_Ibsend(data.data(), 1 << 18, MPI_INT, right(), 0, comm, &request));
    if (i % 3 == 2) OK(MPI_Start(&persistent));
    OK(MPI_Wait(i % 3 == 2 ? &persistent : &request, MPI_STATUS_IGNORE));
  }
  const bool emulated = is_emulated("MPI_Buffer_iflush");
  if (emulated) OK(MPI_Buffer_iflush(&request));
  for (int i = 0; i < 21; ++i) {
    OK(MPI_Recv(data.data(), 1 << 18, MPI_INT, left(), 0, comm, MPI_STATUS_IGNORE));
    CHECK(data.back() == i);
  }
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  OK(MPI_Buffer_flush());
  OK(MPI_Request_free(&persistent));
  void* address = nullptr;
  int size = -1;
  OK(MPI_Buffer_detach(&address, &size));
  CHECK(address == MPI_BUFFER_AUTOMATIC);
}

TEST_CASE("a communicator's buffer has a limit of its own") {
  const Duplicate comm;
  std::vector<char> buffer(1000 + MPI_BSEND_OVERHEAD);
  std::vector<char> data(100000, 'x');
  OK(MPI_Comm_attach_buffer(comm, buffer.data(), static_cast<int>(buffer.size())));
  FAILS_WITH(MPI_ERR_BUFFER, MPI_Bsend(data.data(), 100000, MPI_CHAR, right(), 0, comm));
  OK(MPI_Bsend(data.data(), 1000, MPI_CHAR, right(), 0, comm));
  OK(MPI_Recv(data.data(), 1000, MPI_CHAR, left(), 0, comm, MPI_STATUS_IGNORE));
  OK(MPI_Comm_flush_buffer(comm));
  void* address = nullptr;
  MPI_Count size = 0;
  OK(MPI_Comm_detach_buffer_c(comm, &address, &size));
  CHECK((address == buffer.data() && size == std::ssize(buffer)));
}

TEST_CASE("MPI_Comm_idup_with_info") {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Info_create(&info));
  OK(MPI_Info_set(info, "mpi_assert_no_any_tag", "true"));
  OK(MPI_Comm_idup_with_info(MPI_COMM_WORLD, info, &made, &request));
  OK(MPI_Info_free(&info));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK(size_of(made) == size_of());
  OK(MPI_Comm_free(&made));
}

TEST_CASE("partitioned messages stay on their communicator, however that was made") {
  if (size_of() != 2) SKIP("it takes two ranks");
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group own = MPI_GROUP_NULL;
  OK(MPI_Comm_group(MPI_COMM_WORLD, &all) | MPI_Comm_group(MPI_COMM_SELF, &own));
  std::array<MPI_Comm, 8> comms{};
  // One rank alone makes one, which must not put its count out of step.
  if (rank_in() == 0) OK(MPI_Comm_create_group(MPI_COMM_WORLD, own, 0, comms.data()));
  if (rank_in() == 0) OK(MPI_Comm_free(comms.data()));
  std::array<MPI_Request, 8> requests{};
  for (int i = 0; i < 2; ++i) {
    OK(MPI_Comm_create_group(MPI_COMM_WORLD, all, 0, &comms[i]));
    OK(MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, right(), 0, &comms[2 + i]));
    OK(MPI_Intercomm_merge(comms[2 + i], rank_in(), &comms[4 + i]));
    OK(MPI_Comm_idup(comms[i], &comms[6 + i], requests.data()));
    OK(MPI_Wait(requests.data(), MPI_STATUS_IGNORE));
  }
  std::array<int, 8> values{};
  for (int nth = 0; nth < 8; ++nth) {
    const int i = rank_in() == 0 ? nth : 7 - nth;
    const int peer = i / 2 == 1 ? 0 : right();
    values[i] = rank_in() == 0 ? 100 + i : 0;
    OK(rank_in() == 0
           ? MPI_Psend_init(&values[i], 1, 1, MPI_INT, peer, 7, comms[i], MPI_INFO_NULL, &requests[i])
           : MPI_Precv_init(&values[i], 1, 1, MPI_INT, peer, 7, comms[i], MPI_INFO_NULL, &requests[i]));
    OK(MPI_Start(&requests[i]));
    if (rank_in() == 0) OK(MPI_Pready(0, requests[i]));
  }
  OK(MPI_Waitall(8, requests.data(), MPI_STATUSES_IGNORE));
  for (int i = 0; i < 8; ++i) {
    CHECK(values[i] == 100 + i);
    OK(MPI_Request_free(&requests[i]) | MPI_Comm_free(&comms[i]));
  }
  OK(MPI_Group_free(&all) | MPI_Group_free(&own));
}

TEST_CASE("a persistent buffered send uses the buffer of its start, whose flush does not block") {
  const Duplicate comm;
  std::vector<char> small(1000);
  std::vector<char> large(1 << 21);
  std::vector<char> data(1 << 20, 'x');
  std::array<MPI_Request, 2> requests{};
  void* address = nullptr;
  int size = 0;
  OK(MPI_Buffer_attach(small.data(), static_cast<int>(small.size())));
  OK(MPI_Bsend_init(data.data(), 1 << 20, MPI_CHAR, right(), 0, comm, requests.data()));
  OK(MPI_Buffer_detach(&address, &size));
  OK(MPI_Buffer_attach(large.data(), static_cast<int>(large.size())));
  OK(MPI_Start(requests.data()));
  OK(MPI_Wait(requests.data(), MPI_STATUS_IGNORE));
  OK(MPI_Buffer_iflush(&requests[1]));
  OK(MPI_Barrier(comm));
  data.assign(data.size(), '-');
  OK(MPI_Recv(data.data(), 1 << 20, MPI_CHAR, left(), 0, comm, MPI_STATUS_IGNORE));
  OK(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
  OK(MPI_Request_free(requests.data()) | MPI_Buffer_detach(&address, &size));
  CHECK((data.back() == 'x' && address == large.data()));
}

TEST_CASE("a refused MPI_Isendrecv leaves no receive behind") {
  const Duplicate alone(MPI_COMM_SELF);
  int stale = 0;
  int got = 0;
  const int sent = 42;
  MPI_Request request = MPI_REQUEST_NULL;
  FAILS_WITH(MPI_ERR_RANK,
             MPI_Isendrecv(&sent, 1, MPI_INT, 99, 0, &stale, 1, MPI_INT, 0, 0, alone, &request));
  OK(MPI_Sendrecv(&sent, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, 0, 0, alone, MPI_STATUS_IGNORE));
  CHECK((got == 42 && stale == 0));
}
