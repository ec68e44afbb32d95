// The tool interface, and process creation.
#include "support.hpp"

// Apart, because MPI_T_finalize frees strings that MVAPICH's collectives still use.
TEST_CASE("MPI_T describes its variables in the program's constants" * doctest::test_suite("apart")) {
  int provided = -1;
  int count = 0;
  REQUIRE(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) == MPI_SUCCESS);
  CHECK(provided >= MPI_THREAD_SINGLE);
  REQUIRE(MPI_T_cvar_get_num(&count) == MPI_SUCCESS);
  int integers_read = 0;
  for (int index = 0; index < count; ++index) {
    int verbosity = -1;
    int binding = -1;
    int scope = -1;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    if (MPI_T_cvar_get_info(index, nullptr, nullptr, &verbosity, &type, nullptr, nullptr, nullptr, &binding,
                            &scope) != MPI_SUCCESS)
      continue;
    REQUIRE((verbosity >= MPI_T_VERBOSITY_USER_BASIC && verbosity <= MPI_T_VERBOSITY_MPIDEV_ALL));
    REQUIRE((scope >= MPI_T_SCOPE_CONSTANT && scope <= MPI_T_SCOPE_ALL_EQ));
    if (type != MPI_INT || binding != MPI_T_BIND_NO_OBJECT || integers_read >= 5) continue;
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    std::array<int, 16> value{};
    int length = 0;
    // Without a binding the object is ignored, so it may be anything.
    REQUIRE(MPI_T_cvar_handle_alloc(index, reinterpret_cast<void*>(8), &handle, &length) == MPI_SUCCESS);
    REQUIRE(MPI_T_cvar_read(handle, value.data()) == MPI_SUCCESS);
    REQUIRE(MPI_T_cvar_handle_free(&handle) == MPI_SUCCESS);
    ++integers_read;
  }
  CHECK(integers_read == std::min(count, 5));
  CHECK(MPI_T_cvar_get_index("no such variable", &count) == MPI_T_ERR_INVALID_NAME);

  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  REQUIRE(MPI_T_pvar_session_create(&session) == MPI_SUCCESS);
  CHECK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
  CHECK(MPI_T_pvar_session_free(&session) == MPI_SUCCESS);
  CHECK(MPI_T_finalize() == MPI_SUCCESS);
}

TEST_CASE("spawn, with arrays that only the root gives") {
  if (runs_on("Intel")) SKIP("Intel MPI crashes in a spawn when it is kept to shared memory");
  if (!runs_on("Open MPI")) {
    // MPICH's UCX transport has no ports, and so no spawn.
    std::array<char, 1024> port{};
    if (MPI_Open_port(MPI_INFO_NULL, port.data()) != MPI_SUCCESS) SKIP("this back end cannot spawn");
    OK(MPI_Close_port(port.data()));
  }
  std::string program = program_path;
  std::array<std::string, 2> words{"11", "22"};
  std::array<char*, 2> first{words[0].data(), nullptr};
  std::array<char*, 2> second{words[1].data(), nullptr};
  std::array commands{program.data(), program.data()};
  std::array arguments{first.data(), second.data()};
  const std::array counts{1, 1};
  const std::array<MPI_Info, 2> infos{MPI_INFO_NULL, MPI_INFO_NULL};
  std::array codes{-1, -1};
  const bool root = rank_in() == 0;
  MPI_Comm children = MPI_COMM_NULL;
  OK(MPI_Comm_spawn_multiple(2, commands.data(), arguments.data(), counts.data(),
                             root ? infos.data() : nullptr, 0, MPI_COMM_WORLD, &children, codes.data()));
  for (int child = 0; root && child < 2; ++child) {
    std::array<int, 2> answer{};
    OK(MPI_Recv(answer.data(), 2, MPI_INT, child, 0, children, MPI_STATUS_IGNORE));
    CHECK(answer == std::array{2, 11 * (child + 1)});
    CHECK(codes[child] == MPI_SUCCESS);
  }
  OK(MPI_Barrier(children));
  OK(MPI_Comm_disconnect(&children));
  CHECK(children == MPI_COMM_NULL);
}
