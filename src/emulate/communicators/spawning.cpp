// Tells each rank of a spawn how many error codes it gets, which only the root is given. The adapters convert
// so many.
#include <algorithm>

#include "common/lengths.hpp"
#include "emulate/support.hpp"

namespace mpimux {
namespace {

thread_local MPI_Count latest_count = 0;

}  // namespace

MPI_Count length::spawned() { return latest_count; }

namespace emulate {
namespace {

// A back end need not write the codes, and an adapter then must not convert what was there.
void share_count(const int* counts, int programs, int root, MPI_Comm comm, int* codes) {
  latest_count = 0;
  if (root < 0 || root >= length::members(comm)) return;
  MPI_Count count = length::sum(counts, length::at_root(comm, root, programs));
  check(internal_calls.Bcast(&count, 1, MPI_COUNT, root, comm));
  if (codes != MPI_ERRCODES_IGNORE) std::fill_n(codes, count, MPI_SUCCESS);
  latest_count = count;
}

}  // namespace

void supply_spawning() {
  wrap(Stage::bookkeeping, with_emulation.Comm_spawn,
       [](auto next, const char* command, char** arguments, int count, MPI_Info info, int root, MPI_Comm comm,
          MPI_Comm* made, int* codes) {
         share_count(&count, 1, root, comm, codes);
         return next(command, arguments, count, info, root, comm, made, codes);
       });
  wrap(Stage::bookkeeping, with_emulation.Comm_spawn_multiple,
       [](auto next, int programs, char** commands, char*** arguments, const int* counts,
          const MPI_Info* infos, int root, MPI_Comm comm, MPI_Comm* made, int* codes) {
         share_count(counts, programs, root, comm, codes);
         return next(programs, commands, arguments, counts, infos, root, comm, made, codes);
       });
}

}  // namespace emulate
}  // namespace mpimux
