// What MPI 4.0 to 5.0 added to calls that older back ends have too.
#include <utility>

#include "support.hpp"

namespace {

class Info {
 public:
  Info(const std::string& key, const std::string& value) {
    OK(MPI_Info_create(&info_));
    OK(MPI_Info_set(info_, key.c_str(), value.c_str()));
  }
  Info(const Info&) = delete;
  Info& operator=(const Info&) = delete;
  ~Info() { MPI_Info_free(&info_); }
  operator MPI_Info() const { return info_; }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

std::string value_in(MPI_Info info, const std::string& key) {
  std::array<char, MPI_MAX_INFO_VAL + 1> value{};
  int room = value.size();
  int found = 0;
  OK(MPI_Info_get_string(info, key.c_str(), &room, value.data(), &found));
  return value.data();
}

std::string hint_of(MPI_Comm comm, const std::string& key) {
  MPI_Info info = MPI_INFO_NULL;
  OK(MPI_Comm_get_info(comm, &info));
  std::string value = value_in(info, key);
  OK(MPI_Info_free(&info));
  return value;
}

template <class Handle>
std::string name_of(int (*get_name)(Handle, char*, int*), Handle handle) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = -1;
  OK(get_name(handle, name.data(), &length));
  return {name.data(), static_cast<std::size_t>(length)};
}

MPI_Comm handled_on = MPI_COMM_NULL;
void note_error(MPI_Comm* comm, int* /*code*/, ...) { handled_on = *comm; }

}  // namespace

TEST_CASE("null handles have names") {
  CHECK(name_of(MPI_Comm_get_name, MPI_COMM_NULL) == "MPI_COMM_NULL");
  CHECK(name_of(MPI_Type_get_name, MPI_DATATYPE_NULL) == "MPI_DATATYPE_NULL");
  CHECK(name_of(MPI_Win_get_name, MPI_WIN_NULL) == "MPI_WIN_NULL");
}

TEST_CASE("an empty status has no error") {
  MPI_Request null = MPI_REQUEST_NULL;
  std::array<MPI_Status, 3> statuses{};
  for (MPI_Status& status : statuses) status.MPI_ERROR = 77;
  int flag = 0;
  OK(MPI_Wait(&null, statuses.data()));
  OK(MPI_Waitall(1, &null, &statuses[1]));
  OK(MPI_Request_get_status(null, &flag, &statuses[2]));
  for (const MPI_Status& status : statuses) CHECK(status.MPI_ERROR == MPI_SUCCESS);
}

TEST_CASE("an error without an object goes to MPI_COMM_SELF, and the world keeps its own") {
  MPI_Errhandler noting = MPI_ERRHANDLER_NULL;
  MPI_Errhandler seen = MPI_ERRHANDLER_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Comm_create_errhandler(note_error, &noting));
  OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, noting));
  MPI_Type_contiguous(-1, MPI_INT, &type);
  CHECK(std::exchange(handled_on, MPI_COMM_NULL) == MPI_COMM_SELF);
  FAILS_WITH(MPI_ERR_COUNT, MPI_Send(nullptr, -1, MPI_INT, 0, 0, MPI_COMM_WORLD));
  CHECK(handled_on == MPI_COMM_NULL);

  OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
  OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, noting));
  const Duplicate child;
  FAILS_WITH(MPI_ERR_COUNT, MPI_Type_contiguous(-1, MPI_INT, &type));
  CHECK(handled_on == MPI_COMM_NULL);
  OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  MPI_Send(nullptr, -1, MPI_INT, 0, 0, child);
  CHECK(std::exchange(handled_on, MPI_COMM_NULL) == child);
  OK(MPI_Comm_get_errhandler(child, &seen));
  CHECK(seen == noting);
  OK(MPI_Errhandler_free(&seen));
  OK(MPI_Errhandler_free(&noting));
}

TEST_CASE("a duplicate has none of its original's hints, and reports the kinds of memory") {
  const Duplicate original;
  OK(MPI_Comm_set_info(original, Info("mpi_assert_no_any_tag", "true")));
  CHECK(hint_of(Duplicate(static_cast<MPI_Comm>(original)), "mpi_assert_no_any_tag") != "true");
  CHECK(hint_of(original, "mpi_memory_alloc_kinds").find("system") != std::string::npos);
}

TEST_CASE("info keys and values may be as long as mpi.h says") {
  const std::string key(MPI_MAX_INFO_KEY - 2, 'k');
  const std::string value(MPI_MAX_INFO_VAL - 2, 'v');
  CHECK(value_in(Info(key, value), key) == value);
  const Duplicate comm;
  OK(MPI_Comm_set_info(comm, Info("short", value)));
  MPI_Info given_out = MPI_INFO_NULL;
  OK(MPI_Comm_get_info(comm, &given_out));
  OK(MPI_Info_set(given_out, key.c_str(), value.c_str()));
  CHECK(value_in(given_out, key) == value);
  OK(MPI_Info_free(&given_out));
}

TEST_CASE("memory has the alignment that was asked for, and any window can be queried") {
  constexpr MPI_Aint alignment = 1 << 16;
  const Info aligned("mpi_minimum_memory_alignment", std::to_string(alignment));
  int* base = nullptr;
  OK(MPI_Alloc_mem(24, aligned, &base));
  CHECK(reinterpret_cast<MPI_Aint>(base) % alignment == 0);
  OK(MPI_Free_mem(base));

  MPI_Win win = MPI_WIN_NULL;
  OK(MPI_Win_allocate(24, 4, rank_in() == 1 ? aligned : MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
  if (rank_in() == 1) CHECK(reinterpret_cast<MPI_Aint>(base) % alignment == 0);
  int* flavor = nullptr;
  int unit = 0;
  OK(MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &unit));
  CHECK(*flavor == MPI_WIN_FLAVOR_ALLOCATE);
  const int rank = rank_in();
  OK(MPI_Win_fence(0, win));
  OK(MPI_Put(&rank, 1, MPI_INT, right(), 5, 1, MPI_INT, win));
  OK(MPI_Win_fence(0, win));
  CHECK(base[5] == left());
  MPI_Aint size = -1;
  int* found = nullptr;
  OK(MPI_Win_shared_query(win, rank, &size, &unit, &found));
  CHECK((size == 0 || (size == 24 && found == base)));
  OK(MPI_Win_free(&win));
}

TEST_CASE("a rank may stay out of a split by resource") {
  MPI_Comm made = MPI_COMM_NULL;
  const bool stays_out = rank_in() == 1;
  OK(MPI_Comm_split_type(MPI_COMM_WORLD, stays_out ? MPI_UNDEFINED : MPI_COMM_TYPE_RESOURCE_GUIDED, 0,
                         Info("mpi_hw_resource_type", "mpi_shared_memory"), &made));
  REQUIRE((made == MPI_COMM_NULL) == stays_out);
  if (stays_out) return;
  CHECK(size_of(made) == size_of() - 1);
  OK(MPI_Comm_free(&made));
}

TEST_CASE("a split by an unknown resource gives no communicator") {
  MPI_Comm made = MPI_COMM_WORLD;
  OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, Info("mpi_hw_resource_type", "teapot"),
                         &made));
  CHECK(made == MPI_COMM_NULL);
}

TEST_CASE("logicals of each size can be reduced, and have their own names") {
  const std::array types{MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8};
  for (int i = 0; i < 4; ++i) {
    int size = 0;
    std::int64_t value = rank_in() == 1 ? 1 : 0;
    OK(MPI_Type_size(types[i], &size));
    CHECK(size == 1 << i);
    CHECK(name_of(MPI_Type_get_name, types[i]) == "MPI_LOGICAL" + std::to_string(size));
    OK(MPI_Allreduce(MPI_IN_PLACE, &value, 1, types[i], MPI_LOR, MPI_COMM_WORLD));
    CHECK(value == 1);
  }
}
