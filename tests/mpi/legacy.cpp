// The names that MPI 3.0 removed, which only mpimux's own header has for every back end.
#include "support.hpp"

TEST_CASE("the removed datatype calls") {
  std::array<int, 2> pair{};
  MPI_Aint first = 0;
  MPI_Aint second = 0;
  OK(MPI_Address(pair.data(), &first));
  OK(MPI_Address(&pair[1], &second));
  CHECK(second - first == 4);

  const auto bounds = [](MPI_Datatype type) {
    std::array<MPI_Aint, 3> found{};
    OK(MPI_Type_lb(type, found.data()));
    OK(MPI_Type_ub(type, &found[1]));
    OK(MPI_Type_extent(type, &found[2]));
    OK(MPI_Type_free(&type));
    return found;
  };
  const std::array lengths{1, 1, 1};
  const std::array<MPI_Aint, 3> places{-8, 4, 40};
  const std::array marked{MPI_LB, MPI_INT, MPI_UB};
  const std::array plain{MPI_INT, MPI_INT, MPI_INT};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Type_hvector(2, 1, 16, MPI_INT, &type));
  CHECK(bounds(type) == std::array<MPI_Aint, 3>{0, 20, 20});
  OK(MPI_Type_hindexed(3, lengths.data(), places.data(), MPI_INT, &type));
  CHECK(bounds(type) == std::array<MPI_Aint, 3>{-8, 44, 52});
  OK(MPI_Type_struct(3, lengths.data(), places.data(), plain.data(), &type));
  CHECK(bounds(type) == std::array<MPI_Aint, 3>{-8, 44, 52});
  OK(MPI_Type_struct(3, lengths.data(), places.data(), marked.data(), &type));
  CHECK(bounds(type) == std::array<MPI_Aint, 3>{-8, 40, 48});
  OK(MPI_Type_struct(2, lengths.data(), &places[1], &marked[1], &type));
  CHECK(bounds(type) == std::array<MPI_Aint, 3>{4, 40, 36});
}

TEST_CASE("the removed error handler calls") {
  static int calls = 0;
  struct Handler {
    static void count(MPI_Comm* /*comm*/, int* /*code*/, ...) { ++calls; }
  };
  const Duplicate comm;
  MPI_Errhandler made = MPI_ERRHANDLER_NULL;
  MPI_Errhandler found = MPI_ERRHANDLER_NULL;
  OK(MPI_Errhandler_create(Handler::count, &made));
  OK(MPI_Errhandler_set(comm, made));
  OK(MPI_Errhandler_get(comm, &found));
  CHECK(found == made);
  MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
  CHECK(calls == 1);
  OK(MPI_Errhandler_free(&made));
  OK(MPI_Errhandler_free(&found));
}

TEST_CASE("the ABI's own version, and predefined handles as integers") {
  int major = 0;
  int minor = -1;
  OK(MPI_Abi_get_version(&major, &minor));
  CHECK(major == 1);
  CHECK(minor == 0);
  CHECK(MPI_Comm_toint(MPI_COMM_WORLD) == 0x101);
  CHECK(MPI_Type_fromint(0x209) == MPI_INT);
  CHECK(error_class(MPI_ERR_ABI) == MPI_ERR_ABI);
  CHECK(error_class(MPI_ERR_SESSION) == MPI_ERR_SESSION);
}
