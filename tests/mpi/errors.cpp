// Error codes and classes, in both directions.
#include <cstring>

#include "support.hpp"

namespace {

// Checks that nothing is written past the limit.
std::string text_of(int code) {
  std::string text(MPI_MAX_ERROR_STRING + 16, '#');
  int length = 0;
  OK(MPI_Error_string(code, text.data(), &length));
  CHECK(text.substr(MPI_MAX_ERROR_STRING) == std::string(16, '#'));
  CHECK(length == std::strlen(text.c_str()));
  return text.substr(0, length);
}

}  // namespace

TEST_CASE("bad arguments get the back end's own errors") {
  int value = 0;
  FAILS_WITH(MPI_ERR_RANK, MPI_Send(&value, 1, MPI_INT, 9999, 0, MPI_COMM_WORLD));
  FAILS_WITH(MPI_ERR_COUNT, MPI_Send(&value, -1, MPI_INT, 0, 0, MPI_COMM_WORLD));
  FAILS_WITH(MPI_ERR_TYPE, MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD));
  FAILS_WITH(MPI_ERR_COMM, MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
  FAILS_WITH(MPI_ERR_TAG, MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD));
  FAILS_WITH(MPI_ERR_ROOT, MPI_Bcast(&value, 1, MPI_INT, 9999, MPI_COMM_WORLD));
  FAILS_WITH(MPI_ERR_OP, MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_OP_NULL, MPI_COMM_WORLD));
  FAILS_WITH(MPI_ERR_GROUP, MPI_Group_size(MPI_GROUP_NULL, &value));
  MPI_Request request = MPI_REQUEST_NULL;
  FAILS_WITH(MPI_ERR_REQUEST, MPI_Request_free(&request));
  FAILS_WITH(MPI_ERR_REQUEST, MPI_Startall(1, &request));
  CHECK(request == MPI_REQUEST_NULL);
  FAILS_WITH(MPI_ERR_COMM,
             MPI_Alltoallw(&value, &value, &value, nullptr, &value, &value, &value, nullptr, MPI_COMM_NULL));
}

TEST_CASE("a meaningless rank or tag does not turn into a wildcard") {
  int flag = 0;
  for (int value = -6; value < 0; ++value) {
    CAPTURE(value);
    if (value != MPI_ANY_SOURCE && value != MPI_PROC_NULL) {
      FAILS_WITH(MPI_ERR_RANK, MPI_Iprobe(value, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE));
    }
    if (value != MPI_ANY_TAG)
      FAILS_WITH(MPI_ERR_TAG, MPI_Iprobe(0, value, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE));
  }
}

TEST_CASE("a null pointer gives an error, not a crash") {
  int value = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const MPI_Aint place = 0;
  const std::array codes{
      MPI_Comm_rank(MPI_COMM_WORLD, nullptr),
      MPI_Comm_dup(MPI_COMM_SELF, nullptr),
      MPI_Comm_group(MPI_COMM_WORLD, nullptr),
      MPI_Comm_get_errhandler(MPI_COMM_WORLD, nullptr),
      MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, nullptr, &value),
      MPI_Type_contiguous(1, MPI_INT, nullptr),
      MPI_Comm_free_keyval(nullptr),
      MPI_Type_create_struct(1, &value, &place, nullptr, &type),
      MPI_Wait(nullptr, MPI_STATUS_IGNORE),
      MPI_Waitall(2, nullptr, MPI_STATUSES_IGNORE),
      MPI_Waitany(2, nullptr, &value, MPI_STATUS_IGNORE),
      MPI_Request_free(nullptr),
      MPI_Query_thread(nullptr),
      MPI_Topo_test(MPI_COMM_WORLD, nullptr),
      MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, nullptr),
  };
  for (std::size_t i = 0; i < codes.size(); ++i) {
    CAPTURE(i);
    CHECK(error_class(codes[i]) > MPI_SUCCESS);
  }
}

TEST_CASE("each class is its own class, with its own text") {
  for (const int each : {MPI_ERR_BUFFER, MPI_ERR_REQUEST, MPI_ERR_ROOT, MPI_ERR_TRUNCATE, MPI_ERR_PENDING,
                         MPI_ERR_IN_STATUS, MPI_ERR_ASSERT, MPI_ERR_KEYVAL, MPI_ERR_NO_MEM,
                         MPI_ERR_RMA_FLAVOR, MPI_ERR_WIN, MPI_ERR_UNSUPPORTED_OPERATION}) {
    CHECK(error_class(each) == each);
    CHECK_FALSE(text_of(each).empty());
  }
  CHECK(text_of(MPI_ERR_TRUNCATE).find("runcat") != std::string::npos);
}

TEST_CASE("a code keeps its class and the back end's text, however many follow") {
  int value = 0;
  const int first = MPI_Send(&value, 1, MPI_INT, 9999, 0, MPI_COMM_WORLD);
  CHECK(first <= MPI_ERR_LASTCODE);
  CHECK(text_of(first).find("rank") != std::string::npos);
#ifndef OPEN_MPI  // its programs compare codes with classes, and so get the class
  if (runs_on("MPICH")) CHECK(text_of(first).find("9999") != std::string::npos);
#endif
  for (int i = 0; i < 1000; ++i)
    REQUIRE(error_class(MPI_Send(&value, 1, MPI_INT, 10000 + i, 0, MPI_COMM_WORLD)) == MPI_ERR_RANK);
  CHECK(error_class(first) == MPI_ERR_RANK);
  CHECK(text_of(first).find("10999") == std::string::npos);
}

TEST_CASE("classes and codes that the program adds") {
  static int handled = 0;
  struct Handler {
    static void note(MPI_Comm* /*comm*/, int* code, ...) { handled = *code; }
  };
  int added_class = 0;
  int added_code = 0;
  int code_in_known_class = 0;
  OK(MPI_Add_error_class(&added_class));
  OK(MPI_Add_error_code(added_class, &added_code));
  OK(MPI_Add_error_code(MPI_ERR_ROOT, &code_in_known_class));
  OK(MPI_Add_error_string(added_code, "the kettle is empty"));
  CHECK(added_class > MPI_ERR_LASTCODE);
  CHECK(error_class(added_code) == added_class);
  CHECK(error_class(code_in_known_class) == MPI_ERR_ROOT);
  CHECK(text_of(added_code) == "the kettle is empty");
  int* last = nullptr;
  int found = 0;
  OK(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found));
  CHECK(*last >= added_class);

  const Duplicate comm;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  OK(MPI_Comm_create_errhandler(Handler::note, &handler));
  OK(MPI_Comm_set_errhandler(comm, handler));
  OK(MPI_Errhandler_free(&handler));
  MPI_Comm_call_errhandler(comm, added_code);
  CHECK(handled == added_code);
}

TEST_CASE("MPI_ERR_IN_STATUS puts each request's own error in its status") {
  const Duplicate comm;
  const std::array sent{1, 2};
  std::array<int, 2> received{};
  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
  statuses[0].MPI_ERROR = statuses[1].MPI_ERROR = 12345;
  OK(MPI_Irecv(received.data(), 1, MPI_INT, left(), 0, comm, requests.data()));
  OK(MPI_Irecv(&received[1], 1, MPI_INT, left(), 1, comm, &requests[1]));
  OK(MPI_Barrier(comm));
  OK(MPI_Send(sent.data(), 1, MPI_INT, right(), 0, comm));
  OK(MPI_Send(sent.data(), 2, MPI_INT, right(), 1, comm));
  // Open MPI 4.1's MPI_Waitall hangs on a request that has already failed.
  int code = MPI_SUCCESS;
  for (int done = 0; done == 0 && code == MPI_SUCCESS;)
    code = MPI_Testall(2, requests.data(), &done, statuses.data());
  FAILS_WITH(MPI_ERR_IN_STATUS, code);
  CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS);
  CHECK(error_class(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
  CHECK(statuses[1].MPI_TAG == 1);
  CHECK(requests[0] == MPI_REQUEST_NULL);
}

TEST_CASE("no string overruns its limit") {
  const auto check = [](int limit, auto get) {
    std::string text(limit + 16, '#');
    int length = -1;
    OK(get(text.data(), &length));
    CHECK(text.substr(limit) == std::string(16, '#'));
    CHECK(std::strlen(text.c_str()) > 0);
    CHECK(std::strlen(text.c_str()) < limit);
  };
  check(MPI_MAX_PROCESSOR_NAME, MPI_Get_processor_name);
  check(MPI_MAX_LIBRARY_VERSION_STRING, MPI_Get_library_version);
  const Duplicate comm;
  OK(MPI_Comm_set_name(comm, std::string(1000, 'n').c_str()));
  check(MPI_MAX_OBJECT_NAME, [&](char* text, int* length) { return MPI_Comm_get_name(comm, text, length); });
  int added = 0;
  OK(MPI_Add_error_class(&added));
  OK(MPI_Add_error_string(added, std::string(255, 'e').c_str()));
  check(MPI_MAX_ERROR_STRING, [&](char* text, int* length) { return MPI_Error_string(added, text, length); });
}
