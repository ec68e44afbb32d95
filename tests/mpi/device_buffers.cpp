// A buffer may lie on a GPU, so only the back end may touch it.
#include <dlfcn.h>
#include <sys/mman.h>

#include "device_memory.hpp"
#include "support.hpp"

namespace {

// Two buffers of four numbers for each rank. Before each exchange the first holds 100 * rank + index.
class Exchanges {
 public:
  explicit Exchanges(DeviceMemory& memory) : memory_(memory), out_(memory.start), in_(out_ + length()) {}

  void messages() {
    expect("Sendrecv", in_, 100 * left(), [&] {
      OK(MPI_Sendrecv(out_, 4, MPI_INT, right(), 0, in_, 4, MPI_INT, left(), 0, comm_, MPI_STATUS_IGNORE));
    });
    expect("Sendrecv_replace", out_, 100 * left(), [&] {
      OK(MPI_Sendrecv_replace(out_, 4, MPI_INT, right(), 0, left(), 0, comm_, MPI_STATUS_IGNORE));
    });
    expect("Send_init", in_, 100 * left(), [&] {
      OK(MPI_Recv_init(in_, 4, MPI_INT, left(), 0, comm_, &other_));
      OK(MPI_Send_init(out_, 4, MPI_INT, right(), 0, comm_, &request_));
      OK(MPI_Start(&other_));
      run_once(request_);
      finish(other_);
    });
    expect("Bsend", in_, 100 * left(), [&] {
      std::array<char, 1024> room{};
      void* detached = nullptr;
      int size = 0;
      OK(MPI_Buffer_attach(room.data(), room.size()));
      OK(MPI_Bsend(out_, 4, MPI_INT, right(), 0, comm_));
      OK(MPI_Recv(in_, 4, MPI_INT, left(), 0, comm_, MPI_STATUS_IGNORE));
      OK(MPI_Buffer_detach(&detached, &size));
    });
    expect("Pack", in_, 100 * rank_in(), [&] {
      int packed = 0;
      int unpacked = 0;
      OK(MPI_Pack(out_, 4, MPI_INT, in_ + length(), 64, &packed, comm_));
      OK(MPI_Unpack(in_ + length(), 64, &unpacked, in_, 4, MPI_INT, comm_));
    });
  }

  void collectives() {
    const std::vector<int> fours(size_of(), 4);
    const std::vector<MPI_Datatype> types(size_of(), MPI_INT);
    expect("Bcast", out_, 0, [&] { OK(MPI_Bcast(out_, 4, MPI_INT, 0, comm_)); });
    expect("Allreduce", in_, 0, [&] { OK(MPI_Allreduce(out_, in_, 4, MPI_INT, MPI_MIN, comm_)); });
    expect("Allgatherv", in_ + 4, 100, [&] {
      OK(MPI_Allgatherv(out_, 4, MPI_INT, in_, fours.data(), places<int>(4).data(), MPI_INT, comm_));
    });
    expect("Alltoallw", in_ + 4, 100 + 4 * rank_in(), [&] {
      const auto bytes = places<int>(4 * sizeof(int));
      OK(MPI_Alltoallw(out_, fours.data(), bytes.data(), types.data(), in_, fours.data(), bytes.data(),
                       types.data(), comm_));
    });
    expect("Neighbor_alltoall, with one neighbour twice", in_, 100 * rank_in() + 4, [&] {
      const int one = 1;
      MPI_Comm loop = MPI_COMM_NULL;
      OK(MPI_Cart_create(MPI_COMM_SELF, 1, &one, &one, 0, &loop));
      OK(MPI_Neighbor_alltoall(out_, 4, MPI_INT, in_, 4, MPI_INT, loop));
      OK(MPI_Comm_free(&loop));
    });
  }

#if MPI_VERSION >= 4
  void newer_calls() {
    expect("Isendrecv_replace", out_, 100 * left(), [&] {
      OK(MPI_Isendrecv_replace(out_, 4, MPI_INT, right(), 0, left(), 0, comm_, &request_));
      finish(request_);
    });
    expect("Psend_init", in_, 100 * left(), [&] {
      OK(MPI_Precv_init(in_, 2, 2, MPI_INT, left(), 0, comm_, MPI_INFO_NULL, &other_));
      OK(MPI_Psend_init(out_, 2, 2, MPI_INT, right(), 0, comm_, MPI_INFO_NULL, &request_));
      OK(MPI_Start(&other_));
      OK(MPI_Start(&request_));
      OK(MPI_Pready_range(0, 1, request_));
      finish(request_);
      finish(other_);
    });
    expect("Alltoallv_c", in_ + 4, 100 + 4 * rank_in(), [&] {
      const std::vector<MPI_Count> fours(size_of(), 4);
      const auto starts = places<MPI_Aint>(4);
      OK(MPI_Alltoallv_c(out_, fours.data(), starts.data(), MPI_INT, in_, fours.data(), starts.data(),
                         MPI_INT, comm_));
    });
    expect("Bcast_init", out_, 0, [&] {
      OK(MPI_Bcast_init(out_, 4, MPI_INT, 0, comm_, MPI_INFO_NULL, &request_));
      run_once(request_);
    });
  }

  // Beyond 512 requests their emulation makes copies of its own.
  void many_persistent_collectives() {
    std::vector<MPI_Request> barriers(520);
    for (MPI_Request& each : barriers) OK(MPI_Barrier_init(comm_, MPI_INFO_NULL, &each));
    expect("Allreduce_init", out_, 0, [&] {
      OK(MPI_Allreduce_init(MPI_IN_PLACE, out_, 4, MPI_INT, MPI_MIN, comm_, MPI_INFO_NULL, &request_));
      run_once(request_);
    });
    expect("Alltoall_init", out_ + 4, 100 + 4 * rank_in(), [&] {
      OK(MPI_Alltoall_init(MPI_IN_PLACE, 4, MPI_INT, out_, 4, MPI_INT, comm_, MPI_INFO_NULL, &request_));
      run_once(request_);
    });
    for (MPI_Request& each : barriers) OK(MPI_Request_free(&each));
  }
#else
  void newer_calls() {}
  void many_persistent_collectives() {}
#endif

 private:
  static int length() { return 4 * size_of(); }

  template <class Place>
  static std::vector<Place> places(int step) {
    std::vector<Place> all(size_of());
    for (int rank = 0; rank < size_of(); ++rank) all[rank] = rank * step;
    return all;
  }

  static void finish(MPI_Request& request) {
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (request != MPI_REQUEST_NULL) OK(MPI_Request_free(&request));
  }
  static void run_once(MPI_Request& request) {
    OK(MPI_Start(&request));
    finish(request);
  }

  template <class Exchange>
  void expect(const std::string& name, const int* result, int first, Exchange exchange) {
    CAPTURE(name);
    std::vector<int> numbers(2 * static_cast<std::size_t>(length()), -1);
    std::iota(numbers.begin(), numbers.begin() + length(), 100 * rank_in());
    memory_.write(out_, numbers.data(), numbers.size() * sizeof(int));
    exchange();
    std::array<int, 4> found{};
    memory_.read(found.data(), result, sizeof found);
    CHECK(found == std::array{first, first + 1, first + 2, first + 3});
    CHECK(memory_.trespasses() == 0);
  }

  DeviceMemory& memory_;
  int *out_, *in_;
  Duplicate comm_;
  MPI_Request request_ = MPI_REQUEST_NULL, other_ = MPI_REQUEST_NULL;
};

}  // namespace

TEST_CASE("device buffers: only the back end touches PROT_NONE memory") {
  const auto memory = DeviceMemory::guarded();
  if (!memory || is_sanitized) SKIP("guarding memory takes x86-64, and no sanitizer");
  Exchanges exchanges(*memory);
  exchanges.messages();
  exchanges.collectives();
  exchanges.newer_calls();
  exchanges.many_persistent_collectives();
  *static_cast<volatile int*>(memory->start) = 1;
  CHECK(memory->trespasses() == 1);
}

#if MPI_VERSION >= 4
TEST_CASE("device buffers: nothing touches one of over 2^31 elements that goes nowhere") {
  constexpr MPI_Count count = 3LL << 30;
  void* memory = mmap(nullptr, count, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  OK(MPI_Send_c(memory, count, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
  OK(MPI_Recv_c(memory, count, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  OK(MPI_Bcast_c(memory, count, MPI_BYTE, 0, MPI_COMM_SELF));
  munmap(memory, count);
}
#endif

TEST_CASE("device buffers: CUDA") {
  const auto memory = DeviceMemory::on_gpu();
  if (!memory) SKIP("there is no GPU with CUDA");
  const auto supports_cuda = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  if (supports_cuda == nullptr || supports_cuda() == 0) SKIP("this back end does not support CUDA");
  Exchanges exchanges(*memory);
  exchanges.messages();
  exchanges.collectives();
  exchanges.newer_calls();
}
