// Sessions, and info objects before any start. `--with-world` also runs MPI_Init and MPI_Finalize meanwhile.
#define DOCTEST_CONFIG_IMPLEMENT
#include <mpimux.h>

#include "support.hpp"

namespace {

bool with_world = false;
int handled = MPI_SUCCESS;

// Back ends with sessions of their own differ on some points, which mpimux leaves to them.
bool is_emulated() { return std::string_view(mpimux_function_source("MPI_Session_init")) == "emulation"; }

void note_error(MPI_Session* /*session*/, int* code, ...) { handled = *code; }

bool answer(int (*query)(int*)) {
  int flag = -1;
  return query(&flag) == MPI_SUCCESS && flag != 0;
}

void run_world() {
  static bool deleted = false;
  int keyval = MPI_KEYVAL_INVALID;
  REQUIRE(MPI_Init(nullptr, nullptr) == MPI_SUCCESS);
  CHECK(answer(MPI_Initialized));
  OK(MPI_Comm_create_keyval(
      MPI_COMM_NULL_COPY_FN,
      [](MPI_Comm, int, void*, void*) {
        deleted = true;
        return MPI_SUCCESS;
      },
      &keyval, nullptr));
  OK(MPI_Comm_set_attr(MPI_COMM_SELF, keyval, nullptr));
  OK(MPI_Comm_free_keyval(&keyval));
  REQUIRE(MPI_Finalize() == MPI_SUCCESS);
  if (is_emulated()) CHECK(deleted);
}

}  // namespace

TEST_CASE("a session") {
  MPI_Info info = MPI_INFO_NULL;
  std::string text(MPI_MAX_PSET_NAME_LEN, '\0');
  int room = MPI_MAX_PSET_NAME_LEN;
  int flag = 0;
  REQUIRE(MPI_Info_create(&info) == MPI_SUCCESS);
  REQUIRE(MPI_Info_set(info, "thread_level", "MPI_THREAD_SERIALIZED") == MPI_SUCCESS);
  REQUIRE(MPI_Info_get_string(info, "thread_level", &room, text.data(), &flag) == MPI_SUCCESS);
  CHECK((flag != 0 && room == 22));

  MPI_Session session = MPI_SESSION_NULL;
  REQUIRE(MPI_Session_init(info, MPI_ERRORS_RETURN, &session) == MPI_SUCCESS);
  if (is_emulated()) CHECK_FALSE(answer(MPI_Initialized));
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  OK(MPI_Session_create_errhandler(note_error, &handler));
  OK(MPI_Session_set_errhandler(session, handler));
  OK(MPI_Errhandler_free(&handler));
  OK(MPI_Session_call_errhandler(session, MPI_ERR_OTHER));
  CHECK(handled == MPI_ERR_OTHER);

  int sets = 0;
  std::string names;
  OK(MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets));
  for (int n = 0; n < sets; ++n) {
    OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &(room = MPI_MAX_PSET_NAME_LEN), text.data()));
    names += text.c_str();  // NOLINT(readability-redundant-string-cstr): up to the terminator
  }
  CHECK((names.find("mpi://WORLD") != std::string::npos && names.find("mpi://SELF") != std::string::npos));

  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
  OK(MPI_Comm_create_from_group(group, "all", info, MPI_ERRORS_RETURN, &comm));
  OK(MPI_Comm_set_info(comm, info));
  OK(MPI_Info_free(&info));
  if (with_world) run_world();

  const int rank = rank_in(comm);
  const int other = 1 - rank;
  REQUIRE(size_of(comm) == 2);
  std::array<MPI_Group, 3> groups{group};
  MPI_Comm between = MPI_COMM_NULL;
  OK(MPI_Group_incl(group, 1, &rank, &groups[1]) | MPI_Group_incl(group, 1, &other, &groups[2]));
  OK(MPI_Intercomm_create_from_groups(groups[1], 0, groups[2], 0, "between", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                      &between));
  int got = -1;
  OK(MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, 0, 0, between, MPI_STATUS_IGNORE));
  CHECK(got == other);

  void* address = nullptr;
  OK(MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0));
  OK(MPI_Bsend(&rank, 1, MPI_INT, other, 0, comm));
  OK(MPI_Recv(&(got = -1), 1, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE));
  OK(MPI_Session_flush_buffer(session));
  OK(MPI_Session_detach_buffer(session, &address, &room));
  CHECK((got == other && address == MPI_BUFFER_AUTOMATIC));

  for (MPI_Group& each : groups) OK(MPI_Group_free(&each));
  OK(MPI_Comm_free(&between));
  OK(MPI_Comm_free(&comm));
  REQUIRE(MPI_Session_finalize(&session) == MPI_SUCCESS);
  CHECK(session == MPI_SESSION_NULL);
}

int main(int argc, char** /*argv*/) {
  with_world = argc > 1;
  doctest::Context context;
  context.setOption("minimal", true);
  return context.run();
}
