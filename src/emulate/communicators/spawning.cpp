// Connecting to other processes: the room for a port's name, and for a spawn's error codes.
#include <algorithm>
#include <string>

#include "common/lengths.hpp"
#include "emulate/support.hpp"

namespace mpimux {
namespace {

thread_local MPI_Count latest_count = 0;

}  // namespace

MPI_Count length::spawned() { return latest_count; }

namespace emulate {
namespace {

// Only the root is given the number of codes, and the adapters of every rank convert so many.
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

// The program's buffer has the standard ABI's size, which is four times MPICH's.
void allow_long_port_names() {
  wrap_each<&Table::Open_port, &Table::Lookup_name>(Stage::repair, [](auto next, auto... arguments) {
    auto* const given = argument_of_type<MPI_Info>(arguments...);
    auto* info = given == MPI_INFO_NULL ? result_of<MPI_Info>(back_end.Info_create)
                                        : result_of<MPI_Info>(back_end.Info_dup, given);
    back_end.Info_set(info, "port_name_size", std::to_string(MPI_MAX_PORT_NAME).c_str());
    std::tuple all{arguments...};
    std::get<MPI_Info>(all) = info;
    const int code = std::apply(next, all);
    back_end.Info_free(&info);
    return code;
  });
}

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
