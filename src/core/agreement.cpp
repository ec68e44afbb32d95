// Compares the ranks' routes as the world starts, or as a session makes a communicator.
//
// Emulation and wrappers communicate on the understanding that every rank has the same ones. A launcher may
// fail to pass a variable to other hosts, and a name may find another MPI there.
#include "core/agreement.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>

#include "emulate/support.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::core {
namespace {

using emulate::check;
using emulate::result_of;
using loader::concat;

const Route* own_route = nullptr;

// Hosts may keep the same libraries in different folders.
std::uint32_t fingerprint() {
  std::string text = concat(std::to_string(static_cast<int>(own_route->release.vendor)), " ",
                            std::to_string(own_route->release.version));
  for (const Wrapper& wrapper : own_route->wrappers) text += " " + loader::name_in(wrapper.path);
  std::uint32_t hash = 0;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x01000193;
  return hash;
}

// That of the rank `root`, which all ranks have to ask for together.
std::string description_of(int root, MPI_Comm comm) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string wrappers =
      loader::listed(own_route->wrappers, [](const Wrapper& each) { return each.path; });
  std::string text = concat("rank ", std::to_string(root), " on ", host.data(), " has ", own_route->library,
                            " with ", wrappers.empty() ? "no wrapper" : wrappers);
  constexpr int room = 2048;
  text.resize(room);
  check(internal_calls.Bcast(text.data(), room, MPI_CHAR, root, comm));
  return text.substr(0, text.find('\0'));
}

// A rank that does not run through mpimux never joins in. But one may also just be slow.
void wait_and_explain(MPI_Request request) {
  const auto patience_ends = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  for (int done = 0; std::chrono::steady_clock::now() < patience_ends; sched_yield()) {
    check(internal_calls.Test(&request, &done, MPI_STATUS_IGNORE));
    if (done != 0) return;
  }
  loader::report(
      "still waiting for the other ranks to start. Every program of a job has to run through mpimux: start "
      "the job "
      "with mpimux's mpiexec, or under `mpimux env`.");
  check(internal_calls.Wait(&request, MPI_STATUS_IGNORE));
}

void compare_routes(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL || result_of<int>(internal_calls.Comm_size, comm) == 1) return;
  const int rank = result_of<int>(internal_calls.Comm_rank, comm);
  // The largest and the smallest fingerprint, each with a rank that has it.
  const auto own = static_cast<int>(fingerprint());
  const std::array<int, 4> given{own, rank, ~own, rank};
  std::array<int, 4> found{};
  wait_and_explain(result_of<MPI_Request>(internal_calls.Iallreduce, given.data(), found.data(), 2, MPI_2INT,
                                          MPI_MAXLOC, comm));
  if (found[0] == ~found[2]) return;
  const auto [first, second] = std::minmax(found[1], found[3]);
  const std::string of_first = description_of(first, comm);
  const std::string of_second = description_of(second, comm);
  if (rank == first) {
    loader::report(
        concat("the ranks of this job differ: ", of_first, ", and ", of_second,
               ". Start the job with mpimux's mpiexec, or pass MPI_DLL_NAME and MPI_WRAP_DLL_NAME to every "
               "host (with Open MPI's mpiexec: -x NAME)."));
  }
  // The first rank to end takes the others with it, and so has to wait for the message.
  internal_calls.Barrier(comm);
  _exit(1);
}

}  // namespace

void add_agreement(const Route& route) {
  own_route = &route;
  emulate::wrap_each<&Table::Init, &Table::Init_thread>(Stage::agreement, [](auto next, auto... arguments) {
    check(next(arguments...));
    compare_routes(MPI_COMM_WORLD);
  });
  // An emulated session starts the world, and does not come here.
  emulate::wrap(Stage::agreement, with_emulation.Comm_create_from_group, [](auto next, auto... arguments) {
    check(next(arguments...));
    compare_routes(*emulate::argument_of_type<MPI_Comm*>(arguments...));
  });
}

}  // namespace mpimux::core
