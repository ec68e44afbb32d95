// Opens SimGrid.
#include "simulate/simgrid.hpp"

#include "loader/failure.hpp"

namespace mpimux::simulate {
namespace {

// Locally, or its MPI_ names would come before each rank's own.
loader::Library open(const std::string& path) try {
  return loader::Library::open(path);
} catch (const loader::Failure& failure) {
  throw loader::Failure(path, " ", failure.what());
}

}  // namespace

SimGrid::SimGrid(const std::string& path)
    : library(open(path)),
      main(find<decltype(main)>("smpi_main")),
      own_actor(find<decltype(own_actor)>("sg_actor_self")),
      number_of_actor(find<decltype(number_of_actor)>("sg_actor_get_pid")),
      own_host(find<decltype(own_host)>("sg_host_self_get_name")),
      clock(find<decltype(clock)>("simgrid_get_clock")),
      sleep(find<decltype(sleep)>("sg_actor_sleep_for")),
      sleep_within_mpi(find<decltype(sleep_within_mpi)>("smpi_nanosleep")) {
  int major = 0;
  int minor = 0;
  int patch = 0;
  find<void (*)(int*, int*, int*)>("sg_version_get")(&major, &minor, &patch);
  if (major != 3 || minor != 32) {
    throw loader::Failure(
        path, " is SimGrid ", std::to_string(major), ".", std::to_string(minor),
        ", and mpimux knows the constants and the faults of 3.32 only. Install that version.");
  }
  for (const Function function : all_functions) {
    quiet[function] = library.find(pmpi_name(function));
    raising[function] = library.find(mpi_name(function));
  }
  // It has to see the real clocks and the real process, not the simulator's stand-ins.
  const auto simulator = loader::Library::all().front();
  library.rebind([&](std::string_view name) {
    return simulator.contains(dlsym(RTLD_DEFAULT, name.data())) ? dlsym(RTLD_NEXT, name.data()) : nullptr;
  });
}

}  // namespace mpimux::simulate
