// Special values, wherever they can appear.
#include "support.hpp"

TEST_CASE("wildcards match, and the status names the real source and tag") {
  const Duplicate comm;
  const int sent = rank_in();
  int received = -1;
  MPI_Status status;
  OK(MPI_Sendrecv(&sent, 1, MPI_INT, right(), 7, &received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,
                  &status));
  CHECK(received == left());
  CHECK(status.MPI_SOURCE == left());
  CHECK(status.MPI_TAG == 7);
  CHECK(count_of(status) == 1);
  CHECK(count_of(status, MPI_DOUBLE) == MPI_UNDEFINED);
}

TEST_CASE("MPI_PROC_NULL gives its own status and message") {
  int value = 0;
  MPI_Status status;
  MPI_Message message = MPI_MESSAGE_NULL;
  OK(MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
  OK(MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &status));
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL);
  CHECK(status.MPI_TAG == MPI_ANY_TAG);
  CHECK(count_of(status) == 0);
  OK(MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE));
  CHECK(message == MPI_MESSAGE_NO_PROC);
  OK(MPI_Mrecv(&value, 1, MPI_INT, &message, &status));
  CHECK(message == MPI_MESSAGE_NULL);
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL);
}

TEST_CASE("ranks inside arrays and results") {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group last = MPI_GROUP_NULL;
  MPI_Group none = MPI_GROUP_NULL;
  const int highest = size_of() - 1;
  OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
  OK(MPI_Group_incl(world, 1, &highest, &last));
  std::array<int, 3> ranks{highest, MPI_PROC_NULL, 0};
  std::array<int, 3> translated{};
  OK(MPI_Group_translate_ranks(world, 3, ranks.data(), last, translated.data()));
  CHECK(translated == std::array<int, 3>{0, MPI_PROC_NULL, MPI_UNDEFINED});
  CHECK(ranks[1] == MPI_PROC_NULL);
  OK(MPI_Group_difference(world, world, &none));
  CHECK(none == MPI_GROUP_EMPTY);
  int comparison = -1;
  OK(MPI_Group_compare(world, last, &comparison));
  CHECK(comparison == MPI_UNEQUAL);
  OK(MPI_Group_free(&last));
  OK(MPI_Group_free(&world));
  CHECK(world == MPI_GROUP_NULL);

  MPI_Comm line = MPI_COMM_NULL;
  const int length = size_of();
  const int periodic = 0;
  int before = 0;
  int after = 0;
  int topology = 0;
  OK(MPI_Cart_create(MPI_COMM_WORLD, 1, &length, &periodic, 0, &line));
  OK(MPI_Cart_shift(line, 0, 1, &before, &after));
  CHECK(before == (rank_in() == 0 ? MPI_PROC_NULL : left()));
  CHECK(after == (rank_in() == highest ? MPI_PROC_NULL : right()));
  OK(MPI_Topo_test(line, &topology));
  CHECK(topology == MPI_CART);
  OK(MPI_Topo_test(MPI_COMM_WORLD, &topology));
  CHECK(topology == MPI_UNDEFINED);
  OK(MPI_Comm_compare(line, MPI_COMM_WORLD, &comparison));
  CHECK(comparison == MPI_CONGRUENT);
  OK(MPI_Comm_free(&line));
}

TEST_CASE("MPI_UNDEFINED as a colour and a split type") {
  MPI_Comm part = MPI_COMM_WORLD;
  OK(MPI_Comm_split(MPI_COMM_WORLD, MPI_UNDEFINED, 0, &part));
  CHECK(part == MPI_COMM_NULL);
  OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part));
  CHECK(size_of(part) == size_of());
  OK(MPI_Comm_free(&part));
  part = MPI_COMM_WORLD;
  OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_UNDEFINED, 0, MPI_INFO_NULL, &part));
  CHECK(part == MPI_COMM_NULL);
}

TEST_CASE("MPI_ROOT and MPI_PROC_NULL in an intercommunicator") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm across = MPI_COMM_NULL;
  const int side = rank_in() % 2;
  OK(MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half));
  OK(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 5, &across));
  int value = rank_in() == 0 ? 42 : 0;
  OK(MPI_Bcast(&value, 1, MPI_INT, side == 1 ? 0 : rank_in() == 0 ? MPI_ROOT : MPI_PROC_NULL, across));
  CHECK(value == (side == 1 || rank_in() == 0 ? 42 : 0));

  // These arrays are as long as the remote group.
  int remote = 0;
  OK(MPI_Comm_remote_size(across, &remote));
  const std::vector<int> ones(remote, 1);
  const std::vector<int> zeros(remote, 0);
  const std::vector<MPI_Datatype> types(remote, MPI_INT);
  std::vector<int> places(remote);
  std::vector<int> received(remote, -1);
  for (int i = 0; i < remote; ++i) places[i] = i * static_cast<int>(sizeof(int));
  value = rank_in();
  OK(MPI_Alltoallw(&value, ones.data(), zeros.data(), types.data(), received.data(), ones.data(),
                   places.data(), types.data(), across));
  for (int i = 0; i < remote; ++i) CHECK(received[i] == 2 * i + 1 - side);
  OK(MPI_Comm_free(&across));
  OK(MPI_Comm_free(&half));
}

TEST_CASE("MPI_IN_PLACE as the send buffer and as the receive buffer") {
  const int size = size_of();
  int value = rank_in() + 1;
  OK(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
  CHECK(value == size * (size + 1) / 2);

  std::vector<int> all(size, -1);
  all[rank_in()] = 10 * rank_in();
  OK(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), 1, MPI_INT, MPI_COMM_WORLD));
  CHECK(all.back() == 10 * (size - 1));
  value = -1;
  OK(MPI_Scatter(all.data(), 1, MPI_INT, rank_in() == 0 ? MPI_IN_PLACE : &value, 1, MPI_INT, 0,
                 MPI_COMM_WORLD));
  CHECK(value == (rank_in() == 0 ? -1 : 10 * rank_in()));

  // The send arrays are ignored, so they may point anywhere.
  const std::vector<int> ones(size, 1);
  const std::vector<MPI_Datatype> types(size, MPI_INT);
  std::vector<int> places(size);
  for (int i = 0; i < size; ++i) places[i] = i * static_cast<int>(sizeof(int));
  all.assign(size, rank_in());
  const auto* nowhere = reinterpret_cast<const MPI_Datatype*>(4096);
  OK(MPI_Alltoallw(MPI_IN_PLACE, nullptr, nullptr, nowhere, all.data(), ones.data(), places.data(),
                   types.data(), MPI_COMM_WORLD));
  for (int i = 0; i < size; ++i) CHECK(all[i] == i);
}

TEST_CASE("MPI_BOTTOM with absolute addresses") {
  int number = rank_in() == 0 ? 5 : 0;
  double fraction = rank_in() == 0 ? 0.5 : 0;
  std::array<MPI_Aint, 2> addresses{};
  OK(MPI_Get_address(&number, addresses.data()));
  OK(MPI_Get_address(&fraction, &addresses[1]));
  const std::array lengths{1, 1};
  const std::array<MPI_Datatype, 2> types{MPI_INT, MPI_DOUBLE};
  MPI_Datatype both = MPI_DATATYPE_NULL;
  OK(MPI_Type_create_struct(2, lengths.data(), addresses.data(), types.data(), &both));
  OK(MPI_Type_commit(&both));
  OK(MPI_Bcast(MPI_BOTTOM, 1, both, 0, MPI_COMM_WORLD));
  CHECK(number == 5);
  CHECK(fraction == 0.5);
  CHECK(MPI_Aint_diff(MPI_Aint_add(addresses[0], 24), addresses[0]) == 24);
  OK(MPI_Type_free(&both));
  CHECK(both == MPI_DATATYPE_NULL);
}

TEST_CASE("MPI_UNWEIGHTED and MPI_WEIGHTS_EMPTY") {
  const int source = left();
  const int destination = right();
  MPI_Comm ring = MPI_COMM_NULL;
  int in = 0;
  int out = 0;
  int weighted = -1;
  OK(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &source, MPI_UNWEIGHTED, 1, &destination,
                                    MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring));
  OK(MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted));
  CHECK(weighted == 0);
  std::array sources{-1, -1};
  std::array destinations{-2, -2};
  OK(MPI_Dist_graph_neighbors(ring, 1, sources.data(), MPI_UNWEIGHTED, 1, destinations.data(),
                              MPI_UNWEIGHTED));
  CHECK(sources == std::array{source, -1});
  CHECK(destinations == std::array{destination, -2});

  const int one = 1;
  const MPI_Aint zero = 0;
  MPI_Datatype type = MPI_INT;
  const int sent = rank_in();
  int received = -1;
  OK(MPI_Neighbor_alltoallw(&sent, &one, &zero, &type, &received, &one, &zero, &type, ring));
  CHECK(received == source);
  OK(MPI_Comm_free(&ring));

  OK(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, &source, MPI_WEIGHTS_EMPTY, 0, &destination,
                                    MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &ring));
  OK(MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted));
  CHECK(weighted != 0);
  OK(MPI_Comm_free(&ring));
}

TEST_CASE("thread levels") {
  int level = -1;
  OK(MPI_Query_thread(&level));
  CHECK(level == MPI_THREAD_FUNNELED);
}

TEST_CASE("predefined attributes hold the program's constants") {
  const auto attribute = [](int keyval) {
    int* value = nullptr;
    int found = 0;
    OK(MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &value, &found));
    REQUIRE(found != 0);
    return *value;
  };
  CHECK(attribute(MPI_TAG_UB) >= 32767);
  CHECK(attribute(MPI_HOST) == MPI_PROC_NULL);
  CHECK(attribute(MPI_IO) == MPI_ANY_SOURCE);
  CHECK(attribute(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
}

TEST_CASE("windows: flavours, models, assertions, locks and operators") {
  int* exposed = nullptr;
  MPI_Win win = MPI_WIN_NULL;
  OK(MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &win));
  OK(MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN));
  const auto attribute = [&](int keyval) {
    int* value = nullptr;
    int found = 0;
    OK(MPI_Win_get_attr(win, keyval, &value, &found));
    REQUIRE(found != 0);
    return value;
  };
  CHECK(*attribute(MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_ALLOCATE);
  CHECK(*attribute(MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
  CHECK(attribute(MPI_WIN_BASE) == exposed);

  const int sent = 100 + rank_in();
  OK(MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, win));
  OK(MPI_Accumulate(&sent, 1, MPI_INT, right(), 0, 1, MPI_INT, MPI_REPLACE, win));
  OK(MPI_Put(&sent, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win));
  OK(MPI_Win_fence(MPI_MODE_NOSUCCEED | MPI_MODE_NOPUT, win));
  CHECK(*exposed == 100 + left());
  int fetched = 0;
  OK(MPI_Win_lock(MPI_LOCK_SHARED, right(), MPI_MODE_NOCHECK, win));
  OK(MPI_Fetch_and_op(nullptr, &fetched, MPI_INT, right(), 0, MPI_NO_OP, win));
  OK(MPI_Win_unlock(right(), win));
  CHECK(fetched == sent);
  CHECK(MPI_Win_lock(1 + MPI_LOCK_SHARED + MPI_LOCK_EXCLUSIVE, 0, 0, win) != MPI_SUCCESS);
  OK(MPI_Win_free(&win));
  CHECK(win == MPI_WIN_NULL);
}
