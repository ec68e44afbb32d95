// Exceptions and exhausted memory.
#include <mpimux.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>

#include "support.hpp"

TEST_SUITE("apart") {
  TEST_CASE("an exception passes through a callback to the program") {
    if (!runs_on("Open MPI")) SKIP("MPICH still holds its lock after such an exception");
    MPI_Op op = MPI_OP_NULL;
    OK(MPI_Op_create([](void*, void*, int*, MPI_Datatype*) { throw std::domain_error("mine"); }, 1, &op));
    std::array values{1, 2};
    CHECK_THROWS_AS(MPI_Reduce_local(values.data(), &values[1], 1, MPI_INT, op), std::domain_error);
    OK(MPI_Reduce_local(values.data(), &values[1], 1, MPI_INT, MPI_SUM));
    CHECK(values[1] == 3);
  }
}

TEST_CASE("an allocation that fails gives MPI_ERR_NO_MEM, and loses no request") {
  if (is_sanitized) SKIP("a sanitizer reserves the whole address space");
  if (std::string_view(mpimux_back_end_abi()) == "standard")
    SKIP("mpimux allocates nothing on the direct route");
  std::vector<MPI_Request> requests(20000000, MPI_REQUEST_NULL);
  int got = 0;
  OK(MPI_Irecv(&got, 1, MPI_INT, 0, 0, MPI_COMM_SELF, requests.data()));
  rlimit before{};
  rlim_t pages = 0;
  getrlimit(RLIMIT_AS, &before);
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{pages * getpagesize() + (4 << 20), before.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  const int code = MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  setrlimit(RLIMIT_AS, &before);
  CHECK(code == MPI_ERR_NO_MEM);
  OK(MPI_Send(&code, 1, MPI_INT, 0, 0, MPI_COMM_SELF));
  OK(MPI_Wait(requests.data(), MPI_STATUS_IGNORE));
  CHECK(got == code);
}
