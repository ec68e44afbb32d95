// Guards the calls that start an MPI.
#include "core/start.hpp"

#include <atomic>
#include <cstdlib>

#include "common/internal_calls.hpp"
#include "common/layers.hpp"
#include "loader/back_end.hpp"
#include "loader/failure.hpp"
#include "loader/launcher.hpp"

namespace mpimux::core {
namespace {

using loader::concat;

const char* back_end_path = nullptr;
std::atomic<bool> starting = false;
Table below;

std::string remedy(const loader::Launcher& launcher) {
  const std::string own_launcher = loader::Installation::of_library(back_end_path).launcher();
  std::string text =
      launcher.vendor.empty()
          ? "Give the launcher a process interface that this MPI was built for (srun --mpi=list), or start "
            "the job with mpimux's mpiexec"
          : "Unset MPI_DLL_NAME to use the launcher's own MPI, or start the job with mpimux's mpiexec";
  if (!own_launcher.empty()) text += " or " + own_launcher;
  return text;
}

// Under a launcher that it cannot talk to, an MPI starts each rank as a job of its own, and says nothing.
void check_job_size(int size) {
  if (size != 1 || !loader::setting(loader::variable::check_launcher).enabled(true)) return;
  const auto launcher = loader::detect_launcher();
  if (!launcher || launcher->ranks() <= 1) return;
  loader::fail(concat(launcher->name, " started ", std::to_string(launcher->ranks()), " ranks (",
                      launcher->job_size.source, "), but the back end ", back_end_path,
                      " sees a world of 1: they do not work together. ", remedy(*launcher),
                      ". If the ranks are meant to run alone, set MPIMUX_CHECK_LAUNCHER=0."));
}

void check_world() {
  MPI_Comm parent = MPI_COMM_NULL;
  int size = 0;
  if (internal_calls.Comm_get_parent(&parent) != MPI_SUCCESS || parent != MPI_COMM_NULL) return;
  if (internal_calls.Comm_size(MPI_COMM_WORLD, &size) == MPI_SUCCESS) check_job_size(size);
}

void check_session(MPI_Session session) {
  MPI_Group world = MPI_GROUP_NULL;
  int size = 0;
  if (internal_calls.Group_from_session_pset(session, "mpi://WORLD", &world) != MPI_SUCCESS) return;
  internal_calls.Group_size(world, &size);
  internal_calls.Group_free(&world);
  check_job_size(size);
}

// Some MPIs abort instead, in words that do not name the cause.
void explain_exit() {
  if (!starting) return;
  const auto launcher = loader::detect_launcher();
  if (!launcher || launcher->vendor.empty()) return;
  const bool is_open_mpi = loader::Installation::of_library(back_end_path).identity.lineage == "openmpi";
  if (is_open_mpi == (launcher->vendor == "openmpi")) return;
  loader::report(concat(launcher->name, " started ", launcher->job_size.value, " ranks, but the back end ",
                        back_end_path, " could not start under it: they do not work together. ",
                        remedy(*launcher), "."));
}

template <class Start, class Check>
int guarded(Start start, Check check) {
  const loader::FloatingPointTrapsOff traps_off;
  starting = true;
  const int code = start();
  starting = false;
  if (code == MPI_SUCCESS) check();
  return code;
}

int init(int* argc, char*** argv) {
  return guarded([&] { return below.Init(argc, argv); }, check_world);
}

int init_thread(int* argc, char*** argv, int required, int* provided) {
  return guarded([&] { return below.Init_thread(argc, argv, required, provided); }, check_world);
}

int session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
  return guarded([&] { return below.Session_init(info, errhandler, session); },
                 [&] { check_session(*session); });
}

int tool_init(int required, int* provided) {
  return guarded([&] { return below.T_init_thread(required, provided); }, [] {});
}

}  // namespace

void add_start_checks(const std::string& back_end_library) {
  back_end_path = back_end_library.c_str();
  std::atexit(explain_exit);
  for (const auto& [function, entry] : {std::pair{Function::Init, address_of(init)},
                                        {Function::Init_thread, address_of(init_thread)},
                                        {Function::Session_init, address_of(session_init)},
                                        {Function::T_init_thread, address_of(tool_init)}})
    add_layer({function, Stage::explanations, entry, &below[function]});
}

}  // namespace mpimux::core
