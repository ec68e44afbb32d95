// Predefined datatypes and operators, and the decoding of derived types.
#include <cstdint>

#include "support.hpp"

namespace {

struct Contents {
  int combiner = 0;
  std::vector<int> integers;
  std::vector<MPI_Datatype> types;
};

// Offers more room than needed, which must stay untouched.
Contents contents_of(MPI_Datatype datatype) {
  Contents found;
  int integers = 0;
  int addresses = 0;
  int types = 0;
  OK(MPI_Type_get_envelope(datatype, &integers, &addresses, &types, &found.combiner));
  std::vector<MPI_Aint> unused(addresses + 1);
  found.integers.resize(integers + 1);
  found.types.assign(types + 2, MPI_BYTE);
  OK(MPI_Type_get_contents(datatype, integers, addresses, types + 2, found.integers.data(), unused.data(),
                           found.types.data()));
  CHECK(found.types.back() == MPI_BYTE);
  found.integers.resize(integers);
  found.types.resize(types);
  OK(MPI_Type_free(&datatype));
  return found;
}

}  // namespace

TEST_CASE("each predefined datatype is itself") {
  struct Known {
    MPI_Datatype type;
    std::string name;
    int size;
  };
#define KNOWN(type, size) \
  { type, #type, size }
  const std::vector<Known> all{KNOWN(MPI_CHAR, 1),
                               KNOWN(MPI_SIGNED_CHAR, 1),
                               KNOWN(MPI_UNSIGNED_CHAR, 1),
                               KNOWN(MPI_BYTE, 1),
                               KNOWN(MPI_WCHAR, 4),
                               KNOWN(MPI_SHORT, 2),
                               KNOWN(MPI_UNSIGNED_SHORT, 2),
                               KNOWN(MPI_INT, 4),
                               KNOWN(MPI_UNSIGNED, 4),
                               KNOWN(MPI_LONG, 8),
                               KNOWN(MPI_UNSIGNED_LONG, 8),
                               KNOWN(MPI_LONG_LONG_INT, 8),
                               KNOWN(MPI_UNSIGNED_LONG_LONG, 8),
                               KNOWN(MPI_FLOAT, 4),
                               KNOWN(MPI_DOUBLE, 8),
                               KNOWN(MPI_LONG_DOUBLE, 16),
                               KNOWN(MPI_C_BOOL, 1),
                               KNOWN(MPI_INT8_T, 1),
                               KNOWN(MPI_UINT16_T, 2),
                               KNOWN(MPI_INT32_T, 4),
                               KNOWN(MPI_UINT64_T, 8),
                               KNOWN(MPI_C_DOUBLE_COMPLEX, 16),
                               KNOWN(MPI_AINT, 8),
                               KNOWN(MPI_COUNT, 8),
                               KNOWN(MPI_OFFSET, 8),
                               KNOWN(MPI_PACKED, 1),
                               KNOWN(MPI_2INT, 8),
                               KNOWN(MPI_FLOAT_INT, 8),
                               KNOWN(MPI_DOUBLE_INT, 12),
                               KNOWN(MPI_LONG_INT, 12),
                               KNOWN(MPI_SHORT_INT, 6),
                               KNOWN(MPI_LONG_DOUBLE_INT, 20),
                               KNOWN(MPI_INTEGER, 4),
                               KNOWN(MPI_REAL8, 8),
                               KNOWN(MPI_DOUBLE_PRECISION, 8),
                               KNOWN(MPI_LOGICAL, 4),
                               KNOWN(MPI_CHARACTER, 1),
                               KNOWN(MPI_CXX_BOOL, 1)};
  for (const Known& known : all) {
    CAPTURE(known.name);
    std::array<char, 128> name{};
    int length = 0;
    int size = 0;
    OK(MPI_Type_get_name(known.type, name.data(), &length));
    OK(MPI_Type_size(known.type, &size));
    CHECK(name.data() == known.name);
    CHECK(size == known.size);
    MPI_Datatype pair = MPI_DATATYPE_NULL;
    OK(MPI_Type_contiguous(2, known.type, &pair));
    CHECK(contents_of(pair).types == std::vector{known.type});
  }
}

TEST_CASE("each predefined operator is itself") {
  const std::vector<std::pair<MPI_Op, int>> results{
      {MPI_SUM, 22}, {MPI_PROD, 120}, {MPI_MIN, 10}, {MPI_MAX, 12}, {MPI_BAND, 8},
      {MPI_BOR, 14}, {MPI_BXOR, 6},   {MPI_LAND, 1}, {MPI_LOR, 1},  {MPI_LXOR, 0}};
  for (const auto& [op, expected] : results) {
    const int in = 12;
    int inout = 10;
    OK(MPI_Reduce_local(&in, &inout, 1, MPI_INT, op));
    CHECK(inout == expected);
  }
  std::array located{-rank_in(), rank_in()};
  OK(MPI_Allreduce(MPI_IN_PLACE, located.data(), 1, MPI_2INT, MPI_MINLOC, MPI_COMM_WORLD));
  CHECK(located[1] == size_of() - 1);
}

TEST_CASE("a subarray's order comes back as given") {
  const std::array sizes{4, 6};
  const std::array parts{2, 3};
  const std::array starts{1, 1};
  for (const int order : {MPI_ORDER_C, MPI_ORDER_FORTRAN}) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    OK(MPI_Type_create_subarray(2, sizes.data(), parts.data(), starts.data(), order, MPI_INT, &type));
    MPI_Aint first = 0;
    MPI_Aint extent = 0;
    OK(MPI_Type_get_true_extent(type, &first, &extent));
    CHECK(first == (order == MPI_ORDER_C ? 28 : 20));
    const Contents contents = contents_of(type);
    CHECK(contents.combiner == MPI_COMBINER_SUBARRAY);
    CHECK(contents.integers == std::vector{2, 4, 6, 2, 3, 1, 1, order});
  }
}

TEST_CASE("a distributed array's constants come back as given") {
  const std::array sizes{8, 8, 8};
  const std::array<int, 3> ways{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
  const std::array<int, 3> blocks{MPI_DISTRIBUTE_DFLT_DARG, 2, MPI_DISTRIBUTE_DFLT_DARG};
  const std::array grid{2, 2, 1};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Type_create_darray(4, 1, 3, sizes.data(), ways.data(), blocks.data(), grid.data(), MPI_ORDER_C,
                            MPI_CHAR, &type));
  int size = 0;
  OK(MPI_Type_size(type, &size));
  CHECK(size == 128);
  const Contents contents = contents_of(type);
  CHECK(contents.combiner == MPI_COMBINER_DARRAY);
  CHECK(contents.integers == std::vector<int>{4, 1, 3, 8, 8, 8, ways[0], ways[1], ways[2], blocks[0], 2,
                                              blocks[2], 2, 2, 1, MPI_ORDER_C});
}

TEST_CASE("a structure of a thousand types, in an array that stays as it was") {
  constexpr int count = 1000;
  std::vector<MPI_Datatype> types(count, MPI_INT);
  std::vector<MPI_Aint> places(count);
  const std::vector<int> lengths(count, 1);
  for (int i = 0; i < count; ++i) places[i] = 8L * i;
  types[1] = MPI_DOUBLE;
  const auto before = types;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Type_create_struct(count, lengths.data(), places.data(), types.data(), &type));
  CHECK(types == before);
  const Contents contents = contents_of(type);
  CHECK(contents.combiner == MPI_COMBINER_STRUCT);
  CHECK(contents.types == before);
}

TEST_CASE("type classes") {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type));
  CHECK((type == MPI_REAL8 || type == MPI_DOUBLE_PRECISION || type == MPI_DOUBLE));
  OK(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 4, &type));
  CHECK((type == MPI_INTEGER4 || type == MPI_INTEGER || type == MPI_INT));
}

TEST_CASE("handles pass to Fortran integers and back") {
  const Duplicate comm;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Type_contiguous(2, MPI_INT, &type));
  for (MPI_Comm each : {MPI_Comm{comm}, MPI_COMM_WORLD, MPI_COMM_NULL})
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(each)) == each);
  for (MPI_Datatype each : {type, MPI_DOUBLE_INT, MPI_INT}) CHECK(MPI_Type_f2c(MPI_Type_c2f(each)) == each);
  CHECK(MPI_Op_f2c(MPI_Op_c2f(MPI_MAXLOC)) == MPI_MAXLOC);
  CHECK(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL);
  OK(MPI_Type_free(&type));

  int received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, 4, comm, &request));
  MPI_Request again = MPI_Request_f2c(MPI_Request_c2f(request));
  CHECK(again == request);
  const int sent = 9;
  OK(MPI_Send(&sent, 1, MPI_INT, rank_in(), 4, comm));
  MPI_Status status;
  MPI_Status copy;
  std::array<MPI_Fint, 8> integers{};
  OK(MPI_Wait(&again, &status));
  OK(MPI_Status_c2f(&status, integers.data()));
  OK(MPI_Status_f2c(integers.data(), &copy));
  CHECK(copy.MPI_TAG == 4);
  CHECK(count_of(copy) == 1);
}
