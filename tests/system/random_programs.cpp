// Random legal programs give the same results through mpimux as natively. RC_PARAMS=seed=N chooses others.
#include <rapidcheck.h>

#include "support.hpp"

TEST_CASE("random programs" * doctest::test_suite("random")) {
  setenv("RC_PARAMS", "seed=1 max_success=4", 0);
  const std::string ours = compile("scripted.c", "scripted");
  const std::string with_mpich = compile("scripted.c", "scripted.mpich", {}, "mpicc.mpich");
  const std::string with_openmpi = compile("scripted.c", "scripted.openmpi", {}, "mpicc.openmpi");
  CHECK(rc::check([&] {
    Words steps;
    for (const int code :
         *rc::gen::container<std::vector<int>>(500, rc::gen::resize(100, rc::gen::inRange(0, 4096))))
      steps.push_back(std::to_string(code));
    for (const Mpi* mpi : {&mpich(), &openmpi()}) {
      const std::string natively =
          succeed(Words{mpi->launcher(), "-n", "2", mpi == &mpich() ? with_mpich : with_openmpi} + steps);
      RC_ASSERT(occurrences(natively, "\n") == 500);
      for (const auto& program : {ours, mpi == &mpich() ? with_openmpi : with_mpich})
        RC_ASSERT(succeed(on(*mpi, Words{program} + steps)) == natively);
    }
  }));
}
