// Callbacks get the program's own handles, keyvals and error codes, and have no ceiling.
#include <utility>

#include "support.hpp"

namespace {

constexpr int distinct = 300;  // more than a page of thunks

MPI_Datatype seen_type;
MPI_Comm seen_comm;
int seen_code, seen_keyval, seen_handler, deletions;

template <int constant>
void add_and(void* in, void* inout, int* count, MPI_Datatype* type) {
  seen_type = *type;
  for (int i = 0; i < *count; ++i) static_cast<int*>(inout)[i] += static_cast<int*>(in)[i] + constant;
}

template <int number>
void note_error(MPI_Comm* comm, int* code, ...) {
  seen_comm = *comm;
  seen_code = *code;
  seen_handler = number;
}

template <int... number>
auto all_operators(std::integer_sequence<int, number...> /*numbers*/) {
  return std::array<MPI_User_function*, sizeof...(number)>{add_and<number>...};
}
template <int... number>
auto all_handlers(std::integer_sequence<int, number...> /*numbers*/) {
  return std::array<MPI_Comm_errhandler_function*, sizeof...(number)>{note_error<number>...};
}

int copy_plus_state(MPI_Comm comm, int keyval, void* state, void* value, void* copy, int* flag) {
  seen_comm = comm;
  seen_keyval = keyval;
  *static_cast<char**>(copy) = static_cast<char*>(value) + *static_cast<int*>(state);
  *flag = 1;
  return MPI_SUCCESS;
}

int note_deletion(MPI_Comm comm, int keyval, void* /*value*/, void* /*state*/) {
  seen_comm = comm;
  seen_keyval = keyval;
  ++deletions;
  return MPI_SUCCESS;
}

void* attribute_of(MPI_Comm comm, int keyval) {
  void* value = nullptr;
  int found = 0;
  OK(MPI_Comm_get_attr(comm, keyval, &value, &found));
  return found != 0 ? value : nullptr;
}

}  // namespace

TEST_CASE("many operators are alive at once, and each sees the program's datatype") {
  const auto functions = all_operators(std::make_integer_sequence<int, distinct>{});
  std::vector<MPI_Op> ops(std::size_t{10} * distinct);
  for (std::size_t i = 0; i < ops.size(); ++i) OK(MPI_Op_create(functions[i % distinct], 1, &ops[i]));
  MPI_Datatype own = MPI_DATATYPE_NULL;
  OK(MPI_Type_dup(MPI_INT, &own));
  for (std::size_t i = 0; i < ops.size(); ++i) {
    MPI_Datatype type = i % 2 == 0 ? MPI_INT : own;
    const int in = 1;
    int inout = 2;
    OK(MPI_Reduce_local(&in, &inout, 1, type, ops[i]));
    REQUIRE(inout == 3 + i % distinct);
    REQUIRE(seen_type == type);
    OK(MPI_Op_free(&ops[i]));
    REQUIRE(ops[i] == MPI_OP_NULL);
  }
  OK(MPI_Type_free(&own));
}

TEST_CASE("an operator that is freed while in use still works") {
  MPI_Op op = MPI_OP_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  const int one = 1;
  int sum = 0;
  OK(MPI_Op_create(add_and<0>, 1, &op));
  OK(MPI_Iallreduce(&one, &sum, 1, MPI_INT, op, MPI_COMM_WORLD, &request));
  OK(MPI_Op_free(&op));
  OK(MPI_Op_create(add_and<7>, 1, &op));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK(sum == size_of());
  OK(MPI_Op_free(&op));
}

TEST_CASE("error handlers get the program's communicator and code, even once freed") {
  const Duplicate comm;
  const auto functions = all_handlers(std::make_integer_sequence<int, distinct>{});
  std::vector<MPI_Errhandler> handlers(distinct);
  for (int i = 0; i < distinct; ++i) OK(MPI_Comm_create_errhandler(functions[i], &handlers[i]));
  for (int i = 0; i < distinct; ++i) {
    MPI_Comm target = i % 2 == 0 ? MPI_Comm{comm} : MPI_COMM_SELF;
    MPI_Errhandler current = MPI_ERRHANDLER_NULL;
    OK(MPI_Comm_set_errhandler(target, handlers[i]));
    OK(MPI_Comm_get_errhandler(target, &current));
    REQUIRE(current == handlers[i]);
    OK(MPI_Errhandler_free(&current));
    OK(MPI_Errhandler_free(&handlers[i]));
    const int code = MPI_Send(&i, 1, MPI_INT, 9999, 0, target);
    REQUIRE(seen_handler == i);
    REQUIRE(seen_comm == target);
    REQUIRE(error_class(seen_code) == MPI_ERR_RANK);
    // MPICH 5 and MVAPICH 4 take an error as settled once a handler has returned.
    REQUIRE(code == (runs_on(" 5.0.2") || runs_on("MVAPICH") ? MPI_SUCCESS : seen_code));
  }
  OK(MPI_Comm_call_errhandler(comm, MPI_ERR_PENDING));
  CHECK(error_class(seen_code) == MPI_ERR_PENDING);
  OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
}

TEST_CASE("window and file handlers get the program's handles") {
  static MPI_Win seen_win;
  static MPI_File seen_file;
  struct Handlers {
    static void on_win(MPI_Win* win, int* code, ...) { seen_win = *win, seen_code = *code; }
    static void on_file(MPI_File* file, int* code, ...) { seen_file = *file, seen_code = *code; }
  };
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win win = MPI_WIN_NULL;
  void* base = nullptr;
  OK(MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
  OK(MPI_Win_create_errhandler(Handlers::on_win, &handler));
  OK(MPI_Win_set_errhandler(win, handler));
  OK(MPI_Errhandler_free(&handler));
  OK(MPI_Win_call_errhandler(win, MPI_ERR_RMA_SYNC));
  CHECK(seen_win == win);
  CHECK(error_class(seen_code) == MPI_ERR_RMA_SYNC);
  OK(MPI_Win_free(&win));

  MPI_File file = MPI_FILE_NULL;
  OK(MPI_File_open(MPI_COMM_WORLD, shared_file_name().c_str(),
                   MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
  OK(MPI_File_create_errhandler(Handlers::on_file, &handler));
  OK(MPI_File_set_errhandler(file, handler));
  OK(MPI_Errhandler_free(&handler));
  MPI_File_call_errhandler(file, MPI_ERR_QUOTA);
  CHECK(seen_file == file);
  CHECK(error_class(seen_code) == MPI_ERR_QUOTA);
  OK(MPI_File_close(&file));
}

TEST_CASE("thousands of keyvals, none mistaken for a predefined one") {
  constexpr int count = 3000;
  static std::array<char, count + 1> values;
  std::vector<int> keyvals(count);
  int step = 1;
  const Duplicate comm(MPI_COMM_SELF);
  for (int i = 0; i < count; ++i) {
    OK(MPI_Comm_create_keyval(copy_plus_state, note_deletion, &keyvals[i], &step));
    OK(MPI_Comm_set_attr(comm, keyvals[i], &values[i]));
  }
  const Duplicate copy(MPI_Comm{comm});
  CHECK(seen_comm == comm);
  for (int i = 0; i < count; ++i) {
    REQUIRE(attribute_of(copy, keyvals[i]) == &values[i + 1]);
    OK(MPI_Comm_delete_attr(copy, keyvals[i]));
    REQUIRE(seen_keyval == keyvals[i]);
    REQUIRE(seen_comm == copy);
    OK(MPI_Comm_free_keyval(&keyvals[i]));
    REQUIRE(keyvals[i] == MPI_KEYVAL_INVALID);
  }
}

TEST_CASE("a keyval that is freed while in use still has its callbacks") {
  int keyval = MPI_KEYVAL_INVALID;
  int step = 0;
  deletions = 0;
  {
    const Duplicate comm(MPI_COMM_SELF);
    OK(MPI_Comm_create_keyval(copy_plus_state, note_deletion, &keyval, &step));
    const int number = keyval;
    OK(MPI_Comm_set_attr(comm, keyval, &step));
    OK(MPI_Comm_free_keyval(&keyval));
    OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, nullptr));
    const Duplicate copy(MPI_Comm{comm});
    CHECK(seen_keyval == number);
  }
  CHECK(deletions == 2);
  OK(MPI_Comm_free_keyval(&keyval));
}

TEST_CASE("the predefined attribute functions") {
  int copied = 0;
  int dropped = 0;
  OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &copied, nullptr));
  OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &dropped, nullptr));
  const Duplicate comm(MPI_COMM_SELF);
  OK(MPI_Comm_set_attr(comm, copied, &copied));
  OK(MPI_Comm_set_attr(comm, dropped, &dropped));
  const Duplicate copy(MPI_Comm{comm});
  CHECK(attribute_of(copy, copied) == &copied);
  CHECK(attribute_of(copy, dropped) == nullptr);
  OK(MPI_Comm_free_keyval(&copied));
  OK(MPI_Comm_free_keyval(&dropped));
}

// Apart, because MPICH 4.0 goes on to give this error's class to an unrelated later error.
TEST_CASE("a datatype's attribute callbacks see the predefined handle, and their error comes back" *
          doctest::test_suite("apart")) {
  const auto refuse = [](MPI_Datatype type, int, void*, void*, void*, int*) -> int {
    return seen_type = type, MPI_ERR_QUOTA;
  };
  int keyval = 0;
  OK(MPI_Type_create_keyval(refuse, MPI_TYPE_NULL_DELETE_FN, &keyval, nullptr));
  OK(MPI_Type_set_attr(MPI_SHORT, keyval, &keyval));
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  FAILS_WITH(runs_on("Open MPI v4") ? MPI_ERR_INTERN : MPI_ERR_QUOTA, MPI_Type_dup(MPI_SHORT, &copy));
  CHECK(seen_type == MPI_SHORT);
  OK(MPI_Type_delete_attr(MPI_SHORT, keyval));
  OK(MPI_Type_free_keyval(&keyval));
}

TEST_CASE("a generalized request fills the program's status") {
  struct State {
    int freed = 0, cancelled = 0;
  } state;
  const auto query = [](void* /*state*/, MPI_Status* status) {
    status->MPI_SOURCE = MPI_PROC_NULL;
    status->MPI_TAG = 12;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_DOUBLE, 3);
  };
  const auto release = [](void* given) -> int { return ++static_cast<State*>(given)->freed, MPI_SUCCESS; };
  const auto cancel = [](void* given, int /*complete*/) -> int {
    return ++static_cast<State*>(given)->cancelled, MPI_SUCCESS;
  };
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  OK(MPI_Grequest_start(query, release, cancel, &state, &request));
  OK(MPI_Cancel(&request));
  OK(MPI_Grequest_complete(request));
  OK(MPI_Wait(&request, &status));
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL);
  CHECK(status.MPI_TAG == 12);
  CHECK(count_of(status, MPI_DOUBLE) == 3);
  CHECK(state.freed == 1);
  CHECK(state.cancelled == 1);
}

TEST_CASE("an exception passes from a callback through the layer") {
  struct Thrown {};
  MPI_Op op = MPI_OP_NULL;
  OK(MPI_Op_create([](void*, void*, int*, MPI_Datatype*) { throw Thrown{}; }, 1, &op));
  const int in = 0;
  int inout = 0;
  CHECK_THROWS_AS(MPI_Reduce_local(&in, &inout, 1, MPI_INT, op), Thrown);
  OK(MPI_Op_free(&op));
}
