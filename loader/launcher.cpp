// Recognises launchers by the variables that they set and by their processes.
#include "loader/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>

#include "loader/files.hpp"

namespace mpimux::loader {
namespace {

struct Marker {
  const char *variable, *name, *vendor, *job_size;
};

// A launcher that runs inside a Slurm job starts its daemons as a step, so Slurm comes last.
constexpr Marker markers[] = {
    {"I_MPI_HYDRA_UUID", "Intel MPI's mpiexec", "intel", "PMI_SIZE"},
    {"HYDI_CONTROL_FD", "MPICH's mpiexec (Hydra)", "mpich", "PMI_SIZE"},
    {"PRTE_LAUNCHED", "Open MPI 5's mpiexec", "openmpi", "OMPI_COMM_WORLD_SIZE"},
    {"OMPI_MCA_orte_launch", "Open MPI 4's mpiexec", "openmpi", "OMPI_COMM_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_SIZE", "Open MPI's mpiexec", "openmpi", "OMPI_COMM_WORLD_SIZE"},
    {"SLURM_STEP_NUM_TASKS", "Slurm's srun", "", "SLURM_STEP_NUM_TASKS"},
    {"PMI_SIZE", "a PMI launcher", "", "PMI_SIZE"},
};

constexpr std::string_view launcher_programs[] = {
    "hydra_pmi_proxy", "mpiexec.hydra", "orterun", "orted", "prte", "prted", "prterun", "mpirun", "mpiexec"};

// The shell of `salloc` or `srun --pty`, and a batch script, are steps whose commands run alone.
// Slurm gives the batch, extern and interactive steps ids above SLURM_MAX_NORMAL_STEP_ID, 0xfffffff0.
bool is_slurm_shell() {
  const std::string step = setting("SLURM_STEP_ID").value;
  unsigned long id = 0;
  const auto parsed = std::from_chars(step.data(), step.data() + step.size(), id);
  return !setting("SLURM_PTY_PORT").empty() ||
         (!step.empty() && (parsed.ec != std::errc() || id > 0xfffffff0));
}

std::string executable_of(pid_t process) { return resolved("/proc/" + std::to_string(process) + "/exe"); }

}  // namespace

pid_t parent_of_process(pid_t process) {
  FILE* file = std::fopen(("/proc/" + std::to_string(process) + "/stat").c_str(), "re");
  if (file == nullptr) return 0;
  char line[256] = {};
  const std::size_t size = std::fread(line, 1, sizeof line - 1, file);
  std::fclose(file);
  // "pid (name) state parent ...", where the name may hold anything.
  const char* name_end = std::strrchr(line, ')');
  pid_t parent = 0;
  if (name_end != nullptr && name_end + 4 < line + size) std::from_chars(name_end + 4, line + size, parent);
  return parent;
}

int Launcher::ranks() const {
  int count = 0;
  std::from_chars(job_size.value.data(), job_size.value.data() + job_size.value.size(), count);
  return count;
}

std::optional<Launcher> detect_launcher() {
  // One launcher's script may run another's; then the nearer process decides.
  const bool nested = !setting("PMI_SIZE").empty() && !setting("OMPI_COMM_WORLD_SIZE").empty();
  const std::string nearest = nested ? name_in(launcher_executable()) : "";
  const bool under_open_mpi = !nearest.empty() && nearest.find("hydra") == std::string::npos;
  for (const Marker& marker : markers) {
    if (setting(marker.variable).empty() || (under_open_mpi && std::string_view(marker.vendor) != "openmpi"))
      continue;
    if (std::string_view(marker.variable).starts_with("SLURM") && is_slurm_shell()) return std::nullopt;
    return Launcher{marker.name, marker.vendor, setting(marker.job_size)};
  }
  return std::nullopt;
}

int launcher_process() {
  for (pid_t process = getppid(); process > 0; process = parent_of_process(process)) {
    if (std::count(std::begin(launcher_programs), std::end(launcher_programs),
                   name_in(executable_of(process))) != 0)
      return process;
  }
  return 0;
}

std::string launcher_executable() {
  const int process = launcher_process();
  return process == 0 ? "" : executable_of(process);
}

}  // namespace mpimux::loader
