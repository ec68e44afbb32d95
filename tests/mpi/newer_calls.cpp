// The smaller additions of MPI 4 and 5.
#include "support.hpp"

namespace {

std::string value_of(MPI_Info info, const char* key, int room = 100) {
  std::string value(room, '\0');
  int found = 0;
  OK(MPI_Info_get_string(info, key, &room, value.data(), &found));
  return found != 0 ? value.substr(0, value.find('\0')) + " of " + std::to_string(room) : "none";
}

}  // namespace

TEST_CASE("every back end is MPI 5.0, and describes the ABI") {
  int version = 0;
  int subversion = -1;
  OK(MPI_Get_version(&version, &subversion));
  CHECK((version == 5 && subversion == 0));
  MPI_Info info = MPI_INFO_NULL;
  OK(MPI_Abi_get_info(&info));
  CHECK(value_of(info, "mpi_count_size") == "8 of 2");
  OK(MPI_Info_free(&info));
  OK(MPI_Abi_get_fortran_info(&info));
  CHECK(value_of(info, "mpi_real8_supported", 3) == "tr of 5");
  CHECK(value_of(info, "other") == "none");
  OK(MPI_Info_free(&info));
  std::array<int, 3> answers{};
  OK(MPI_Abi_get_fortran_booleans(4, answers.data(), &answers[1], &answers[2]));
  CHECK(answers == std::array{1, 0, 1});
  CHECK(MPI_Comm_fromint(MPI_Comm_toint(MPI_COMM_SELF)) == MPI_COMM_SELF);
}

TEST_CASE("status accessors") {
  MPI_Status status{};
  std::array<int, 3> fields{};
  OK(MPI_Status_set_source(&status, MPI_PROC_NULL) | MPI_Status_set_tag(&status, 4) |
     MPI_Status_set_error(&status, MPI_ERR_ROOT));
  OK(MPI_Status_get_source(&status, fields.data()) | MPI_Status_get_tag(&status, &fields[1]) |
     MPI_Status_get_error(&status, &fields[2]));
  CHECK(fields == std::array{MPI_PROC_NULL, 4, MPI_ERR_ROOT});
}

TEST_CASE("MPI_ERRORS_ABORT can be set and read back") {
  const Duplicate comm;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_ABORT));
  OK(MPI_Comm_get_errhandler(comm, &handler));
  CHECK(handler == MPI_ERRORS_ABORT);
  OK(MPI_Errhandler_free(&handler));
}

TEST_CASE("error classes can be removed, any number of times") {
  for (int round = 0; round < 300; ++round) {
    int added_class = 0;
    int code = 0;
    OK(MPI_Add_error_class(&added_class));
    OK(MPI_Add_error_code(added_class, &code));
    OK(MPI_Add_error_string(code, "mine"));
    REQUIRE(error_class(code) == added_class);
    OK(MPI_Remove_error_string(code));
    OK(MPI_Remove_error_code(code));
    OK(MPI_Remove_error_class(added_class));
  }
  CHECK(MPI_Remove_error_class(MPI_ERR_RANK) != MPI_SUCCESS);
}

TEST_CASE("MPI_Type_get_value_index") {
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  OK(MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair));
  CHECK(pair == MPI_DOUBLE_INT);
}

TEST_CASE("the size of an optional datatype that the back end lacks is MPI_UNDEFINED") {
  for (const auto& [type, bytes] :
       {std::pair{MPI_REAL2, 2}, {MPI_COMPLEX4, 4}, {MPI_INTEGER16, 16}, {MPI_LOGICAL16, 16}}) {
    int size = 0;
    MPI_Count large = 0;
    OK(MPI_Type_size(type, &size));
    OK(MPI_Type_size_c(type, &large));
    CHECK((size == bytes || size == MPI_UNDEFINED));
    CHECK(large == size);
    if (size == MPI_UNDEFINED) FAILS_WITH(MPI_ERR_TYPE, MPI_Pack_size_c(1, type, MPI_COMM_WORLD, &large));
  }
  int size = 0;
  CHECK(MPI_Type_size(MPI_DATATYPE_NULL, &size) != MPI_SUCCESS);
}

TEST_CASE("splitting by hardware and by resource") {
  MPI_Info info = MPI_INFO_NULL;
  OK(MPI_Get_hw_resource_info(&info));
  OK(MPI_Info_free(&info));
  OK(MPI_Info_create(&info));
  OK(MPI_Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory"));
  for (const int type : {MPI_COMM_TYPE_HW_GUIDED, MPI_COMM_TYPE_RESOURCE_GUIDED, MPI_COMM_TYPE_HW_UNGUIDED}) {
    const bool guided = type != MPI_COMM_TYPE_HW_UNGUIDED;
    MPI_Comm part = MPI_COMM_NULL;
    OK(MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, guided ? info : MPI_INFO_NULL, &part));
    CHECK((part != MPI_COMM_NULL && size_of(part) == size_of()) == guided);
    if (part != MPI_COMM_NULL) OK(MPI_Comm_free(&part));
  }
  OK(MPI_Info_free(&info));
}

TEST_CASE("tool events can be counted, and a wrong one is refused" * doctest::test_suite("apart")) {
  int count = -1;
  REQUIRE(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &count) == MPI_SUCCESS);
  CHECK(MPI_T_event_get_num(&count) == MPI_SUCCESS);
  CHECK(count >= 0);
  CHECK(MPI_T_source_get_num(&count) == MPI_SUCCESS);
  CHECK(MPI_T_event_get_index("no such event", &count) == MPI_T_ERR_INVALID_NAME);
}

TEST_CASE("a window of an odd size lies where the allocation says") {
  int* exposed = nullptr;
  MPI_Win win = MPI_WIN_NULL;
  const int rank = rank_in();
  OK(MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &win));
  OK(MPI_Win_fence(0, win));
  OK(MPI_Put(&rank, 1, MPI_INT, right(), 0, 1, MPI_INT, win));
  OK(MPI_Win_fence(0, win));
  MPI_Aint* size = nullptr;
  int found = 0;
  OK(MPI_Win_get_attr(win, MPI_WIN_SIZE, &size, &found));
  CHECK((*exposed == left() && *size == sizeof(int)));
  OK(MPI_Win_free(&win));
}
