// The large-count functions. The suite "huge" really moves more than 2^31 elements, on two ranks.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "support.hpp"

namespace {

constexpr MPI_Count huge = (MPI_Count{1} << 31) + 1001;

// Room for `huge` bytes and a little more. Pages that are never touched cost nothing.
unsigned char* reserve() {
  void* memory =
      mmap(nullptr, huge + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  madvise(memory, huge, MADV_HUGEPAGE);
  return static_cast<unsigned char*>(memory);
}

unsigned char* memory(int which = 0) {
  static const std::array all{reserve(), reserve()};
  return all.at(which);
}

constexpr std::array<MPI_Count, 5> marked{0, (1 << 30) - 1, 1 << 30, (MPI_Count{1} << 31) + 1, huge - 1};

void mark(unsigned char* data, int value) {
  for (const MPI_Count place : marked) data[place] = value++;
}

bool has_marks(const unsigned char* data, int value, int step = 1) {
  return std::all_of(marked.begin(), marked.end(),
                     [&](MPI_Count place) { return data[place] == std::exchange(value, value + step); });
}

struct Shape {
  MPI_Count size, lower, extent, true_lower, true_extent;
  bool operator==(const Shape&) const = default;
};

// Also checks the decoding, and frees the datatype.
Shape shape_of(MPI_Datatype type, int combiner, const std::vector<MPI_Count>& counts) {
  Shape shape{};
  OK(MPI_Type_size_c(type, &shape.size));
  OK(MPI_Type_get_extent_c(type, &shape.lower, &shape.extent));
  OK(MPI_Type_get_true_extent_c(type, &shape.true_lower, &shape.true_extent));
  std::array<MPI_Count, 4> lengths{};
  int found = 0;
  OK(MPI_Type_get_envelope_c(type, lengths.data(), &lengths[1], &lengths[2], &lengths[3], &found));
  std::vector<int> integers(lengths[0] + 1);
  std::vector<MPI_Count> decoded(lengths[2]);
  std::vector<MPI_Datatype> types(lengths[3]);
  MPI_Aint address = 0;
  OK(MPI_Type_get_contents_c(type, lengths[0], 0, lengths[2], lengths[3], integers.data(), &address,
                             decoded.data(), types.data()));
  CHECK((found == combiner && decoded == counts && types[0] == MPI_SHORT));
  OK(MPI_Type_free(&type));
  return shape;
}

}  // namespace

TEST_CASE("large datatypes have the right shape, and decode to what made them") {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  for (const MPI_Count n : {MPI_Count{7}, huge}) {
    CAPTURE(n);
    OK(MPI_Type_contiguous_c(n, MPI_SHORT, &type));
    CHECK(shape_of(type, MPI_COMBINER_CONTIGUOUS, {n}) == Shape{2 * n, 0, 2 * n, 0, 2 * n});
    OK(MPI_Type_vector_c(n, 2, 3, MPI_SHORT, &type));
    CHECK(shape_of(type, MPI_COMBINER_VECTOR, {n, 2, 3}) == Shape{4 * n, 0, 6 * n - 2, 0, 6 * n - 2});
    OK(MPI_Type_create_hvector_c(2, n, -4 * n, MPI_SHORT, &type));
    CHECK(shape_of(type, MPI_COMBINER_HVECTOR, {2, n, -4 * n}) == Shape{4 * n, -4 * n, 6 * n, -4 * n, 6 * n});
    const std::array<MPI_Count, 2> lengths{n, 1};
    const std::array<MPI_Count, 2> places{2, 4 * n};
    OK(MPI_Type_indexed_c(2, lengths.data(), places.data(), MPI_SHORT, &type));
    CHECK(shape_of(type, MPI_COMBINER_INDEXED, {2, n, 1, 2, 4 * n}) ==
          Shape{2 * n + 2, 4, 8 * n - 2, 4, 8 * n - 2});
    OK(MPI_Type_create_hindexed_block_c(2, n, places.data(), MPI_SHORT, &type));
    CHECK(shape_of(type, MPI_COMBINER_HINDEXED_BLOCK, {2, n, 2, 4 * n}) ==
          Shape{4 * n, 2, 6 * n - 2, 2, 6 * n - 2});
    OK(MPI_Type_create_struct_c(2, lengths.data(), places.data(), std::array{MPI_SHORT, MPI_SHORT}.data(),
                                &type));
    CHECK(shape_of(type, MPI_COMBINER_STRUCT, {2, n, 1, 2, 4 * n}) == Shape{2 * n + 2, 2, 4 * n, 2, 4 * n});
    const std::array<MPI_Count, 2> sizes{3, n};
    OK(MPI_Type_create_subarray_c(2, sizes.data(), std::array<MPI_Count, 2>{2, n - 1}.data(),
                                  std::array<MPI_Count, 2>{1, 1}.data(), MPI_ORDER_C, MPI_SHORT, &type));
    CHECK(shape_of(type, MPI_COMBINER_SUBARRAY, {3, n, 2, n - 1, 1, 1}) ==
          Shape{4 * n - 4, 0, 6 * n, 2 * n + 2, 4 * n - 2});
    OK(MPI_Type_create_darray_c(2, 1, 1, &n, std::array{MPI_DISTRIBUTE_CYCLIC}.data(), std::array{1}.data(),
                                std::array{2}.data(), MPI_ORDER_C, MPI_SHORT, &type));
    CHECK(shape_of(type, MPI_COMBINER_DARRAY, {n}) == Shape{n - 1, 0, 2 * n, 2, 2 * n - 4});
  }
}

TEST_CASE("a collective works when only one rank's places are large") {
  const Duplicate comm;
  const int rank = rank_in();
  const std::vector<MPI_Count> ones(size_of(), 1);
  std::vector<MPI_Aint> near(size_of());
  std::iota(near.begin(), near.end(), 0);
  for (const MPI_Aint offset : {MPI_Aint{100}, huge}) {
    auto places = near;
    for (MPI_Aint& place : places) place += rank == 0 ? offset : 0;
    unsigned char* const far = memory() + places[0];
    const auto holds_ranks = [&] {
      const bool holds = std::equal(near.begin(), near.end(), far);
      std::memset(far, 99, size_of());
      return holds;
    };
    const std::vector<unsigned char> mine(size_of(), rank);
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_Alltoallv_c(mine.data(), ones.data(), near.data(), MPI_BYTE, memory(), ones.data(), places.data(),
                       MPI_BYTE, comm));
    CHECK(holds_ranks());
    OK(MPI_Allgatherv_c(mine.data(), 1, MPI_BYTE, memory(), ones.data(), places.data(), MPI_BYTE, comm));
    CHECK(holds_ranks());
    far[rank] = rank;
    OK(MPI_Iallgatherv_c(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, memory(), ones.data(), places.data(), MPI_BYTE,
                         comm, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(holds_ranks());
    OK(MPI_Gatherv_c(mine.data(), 1, MPI_BYTE, memory(), ones.data(), places.data(), MPI_BYTE, 0, comm));
    unsigned char got = 99;
    OK(MPI_Scatterv_init_c(memory(), ones.data(), places.data(), MPI_BYTE, &got, 1, MPI_BYTE, 0, comm,
                           MPI_INFO_NULL, &request));
    OK(MPI_Start(&request) | MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Request_free(&request));
    CHECK(got == rank);
  }
}

TEST_CASE("small counts take the large-count reductions and packing too") {
  MPI_Op op = MPI_OP_NULL;
  OK(MPI_Op_create_c(
      [](void* in, void* inout, MPI_Count* count, MPI_Datatype*) {
        for (MPI_Count i = 0; i < *count; ++i) static_cast<int*>(inout)[i] += static_cast<int*>(in)[i];
      },
      1, &op));
  const std::vector<int> ones(size_of(), 1);
  int sum = 0;
  OK(MPI_Reduce_scatter_c(ones.data(), &sum, std::vector<MPI_Count>(size_of(), 1).data(), MPI_INT, op,
                          MPI_COMM_WORLD));
  CHECK(sum == size_of());
  OK(MPI_Op_free(&op));
  MPI_Count position = huge;
  OK(MPI_Pack_c(&sum, 1, MPI_INT, memory(), huge + 8, &position, MPI_COMM_WORLD));
  CHECK(position == huge + 4);
  position = huge;
  OK(MPI_Unpack_c(memory(), huge + 8, &position, &(sum = 0), 1, MPI_INT, MPI_COMM_WORLD));
  CHECK(sum == size_of());
  FAILS_WITH(MPI_ERR_COUNT, MPI_Send_c(&sum, -huge, MPI_INT, 0, 0, MPI_COMM_WORLD));
}

TEST_SUITE("huge") {
  TEST_CASE("a message and a broadcast") {
    mark(memory(), 10 * rank_in());
    MPI_Status status;
    MPI_Count count = 0;
    if (rank_in() == 0) OK(MPI_Send_c(memory(), huge, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
    if (rank_in() == 1) {
      OK(MPI_Recv_c(memory(), huge + 7, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status));
      OK(MPI_Get_count_c(&status, MPI_BYTE, &count));
      CHECK((count == huge && has_marks(memory(), 0)));
      mark(memory(), 20);
    }
    OK(MPI_Bcast_c(memory(), huge, MPI_BYTE, 1, MPI_COMM_WORLD));
    CHECK(has_marks(memory(), 20));
  }

  TEST_CASE("a gather to which only one rank gives much") {
    const std::array<MPI_Count, 2> counts{1, huge};
    const std::array<MPI_Aint, 2> places{huge, 0};
    mark(memory(), 30 * rank_in());
    OK(MPI_Gatherv_c(rank_in() == 0 ? MPI_IN_PLACE : memory(), huge, MPI_BYTE,
                     rank_in() == 0 ? memory() : nullptr, counts.data(), places.data(), MPI_BYTE, 0,
                     MPI_COMM_WORLD));
    CHECK(has_marks(memory(), 30));
  }

  TEST_CASE(
      "one rank counts the bytes of a block in the large form, and the other its rows in the plain one") {
    MPI_Datatype row = MPI_DATATYPE_NULL;
    OK(MPI_Type_contiguous(2, MPI_BYTE, &row) | MPI_Type_commit(&row));
    mark(memory(), 40 * rank_in());
    if (rank_in() == 0) {
      const std::array<MPI_Count, 2> none{};
      const std::array<MPI_Count, 2> counts{0, huge + 1};
      const std::array<MPI_Aint, 2> places{};
      OK(MPI_Alltoallv_c(memory(1), none.data(), places.data(), MPI_BYTE, memory(), counts.data(),
                         places.data(), MPI_BYTE, MPI_COMM_WORLD));
    } else {
      const std::array<int, 2> none{};
      const std::array<int, 2> counts{(huge + 1) / 2, 0};
      OK(MPI_Alltoallv(memory(), counts.data(), none.data(), row, memory(1), none.data(), none.data(), row,
                       MPI_COMM_WORLD));
    }
    CHECK(has_marks(memory(), 40));
    OK(MPI_Type_free(&row));
  }

  TEST_CASE("a nonblocking reduction, and one that scatters") {
    MPI_Request request = MPI_REQUEST_NULL;
    mark(memory(), 1);
    OK(MPI_Ireduce_c(rank_in() == 0 ? MPI_IN_PLACE : memory(), rank_in() == 0 ? memory() : nullptr, huge,
                     MPI_UINT8_T, MPI_SUM, 0, MPI_COMM_WORLD, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(has_marks(memory(), 2 - rank_in(), 2 - rank_in()));
    const std::array<MPI_Count, 2> counts{huge - 1, 1};
    OK(MPI_Reduce_scatter_c(MPI_IN_PLACE, memory(), counts.data(), MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD));
    CHECK((rank_in() == 0 ? memory()[marked[3]] == 12 : memory()[0] == 15));
  }

  TEST_CASE("a put") {
    MPI_Win win = MPI_WIN_NULL;
    mark(memory(), 40 + rank_in());
    OK(MPI_Win_create_c(memory(), rank_in() == 1 ? huge : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    OK(MPI_Win_fence(0, win));
    if (rank_in() == 0) OK(MPI_Put_c(memory(), huge, MPI_BYTE, 1, 0, huge, MPI_BYTE, win));
    OK(MPI_Win_fence(0, win));
    CHECK(has_marks(memory(), 40));
    OK(MPI_Win_free(&win));
  }

  TEST_CASE("packing on one rank, and a file on the other") {
    const std::string name = shared_file_name();
    mark(memory(), 50);
    MPI_Count count = 0;
    if (rank_in() == 0) {
      OK(MPI_Pack_c(memory(), huge, MPI_BYTE, memory(1), huge, &count, MPI_COMM_WORLD));
      CHECK((count == huge && has_marks(memory(1), 50)));
      return;
    }
    // A file of holes, which costs no disk.
    MPI_File file = MPI_FILE_NULL;
    MPI_Status status;
    OK(MPI_File_open(MPI_COMM_SELF, name.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                     MPI_INFO_NULL, &file));
    for (const MPI_Count place : marked)
      OK(MPI_File_write_at_c(file, place, memory() + place, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    mark(memory(), 0);
    OK(MPI_File_read_at_c(file, 0, memory(), huge, MPI_BYTE, &status));
    OK(MPI_Get_count_c(&status, MPI_BYTE, &count));
    CHECK((count == huge && has_marks(memory(), 50)));
    OK(MPI_File_close(&file));
  }
}
