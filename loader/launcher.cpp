// Recognises launchers by the variables that they set and by their processes.
//
// Variables are inherited, even by a batch job that a rank submits. So where several launchers have left
// theirs, the nearest ancestor process decides.
#include "loader/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "loader/files.hpp"

namespace mpimux::loader {
namespace {

struct Marker {
  const char *variable, *name, *vendor, *job_size;
};

// A launcher that runs inside a Slurm job starts its daemons as a step, so Slurm comes after the vendors.
constexpr Marker markers[] = {
    {"I_MPI_HYDRA_UUID", "Intel MPI's mpiexec", "intel", "PMI_SIZE"},
    // Unlike HYDI_CONTROL_FD, this is also set when ssh or srun has started the proxy.
    {"MPI_LOCALNRANKS", "MPICH's mpiexec (Hydra)", "mpich", "PMI_SIZE"},
    {"PRTE_LAUNCHED", "Open MPI 5's mpiexec", "openmpi", "OMPI_COMM_WORLD_SIZE"},
    {"OMPI_MCA_orte_launch", "Open MPI 4's mpiexec", "openmpi", "OMPI_COMM_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_SIZE", "Open MPI's mpiexec", "openmpi", "OMPI_COMM_WORLD_SIZE"},
    {"SLURM_STEP_NUM_TASKS", "Slurm's srun", "", "SLURM_STEP_NUM_TASKS"},
    {"PMI_SIZE", "a PMI launcher", "", "PMI_SIZE"},
};

constexpr std::string_view launcher_programs[] = {
    "hydra_pmi_proxy", "mpiexec.hydra", "orterun", "orted", "prte", "prted", "prterun", "mpirun", "mpiexec"};

bool is_set(const char* name) { return !setting(name).empty(); }

unsigned long number_in(std::string_view text) {
  unsigned long number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string file_of(pid_t process, const char* name) {
  return "/proc/" + std::to_string(process) + "/" + name;
}

// Counted as in proc(5), from the fourth on. Nothing if the process is gone or hidden.
std::optional<unsigned long> status_field(pid_t process, int wanted) {
  const std::string line = read_text(file_of(process, "stat"), 4096).value_or("");
  // The second field is the name in parentheses, which may hold anything.
  std::size_t at = line.rfind(')');
  for (int field = 2; field < wanted && at != std::string::npos; ++field) at = line.find(' ', at + 1);
  return at == std::string::npos ? std::nullopt : std::optional(number_in(line.substr(at + 1)));
}

struct Ancestor {
  pid_t process = 0;
  std::string executable;  // a vendor's launcher
  std::string slurm_step;  // or the title of Slurm's daemon, as "slurmstepd: [12.batch]"
};

Ancestor nearest_launcher() {
  const bool in_slurm = is_set("SLURM_JOB_ID");
  for (pid_t process = getppid(); process > 0; process = parent_of_process(process)) {
    const std::string executable = resolved(file_of(process, "exe"));
    if (std::count(std::begin(launcher_programs), std::end(launcher_programs), name_in(executable)) != 0)
      return {process, executable, ""};
    const std::string title = in_slurm ? read_text(file_of(process, "cmdline"), 1 << 16).value_or("") : "";
    if (title.starts_with("slurmstepd: [")) return {0, "", title.substr(0, title.find(']') + 1)};
  }
  return {};
}

// A batch script, and the shell of `salloc` or of `srun --pty`, are tasks whose commands run alone.
bool is_slurm_shell(const Ancestor& nearest) {
  if (number_in(setting("SLURM_PROCID").value) != 0) return false;
  // Steps that such a shell starts inherit the variable, and have no terminal.
  constexpr int terminal_field = 7;
  const auto task = static_cast<pid_t>(number_in(setting("SLURM_TASK_PID").value));
  if (is_set("SLURM_PTY_PORT") && status_field(task, terminal_field) != 0UL) return true;
  if (const std::string& step = nearest.slurm_step; !step.empty())
    return step.ends_with(".batch]") || step.ends_with(".interactive]") || step.ends_with(".extern]");
  // A site may hide the daemon. Those three steps have ids above SLURM_MAX_NORMAL_STEP_ID, but a batch job's
  // is its submitter's. If this is a step's first rank after all, its other ranks notice what is wrong.
  return number_in(setting("SLURM_STEP_ID").value) > 0xfffffff0 || setting("ENVIRONMENT").value == "BATCH";
}

ProcessInterface offered_interface() {
  // An outer step may have left PMIx's variables.
  if (is_set("PMIX_RANK") && setting("SLURM_MPI_TYPE").value != "pmi2") return ProcessInterface::pmix;
  return is_set("PMI_SIZE") ? ProcessInterface::pmi : ProcessInterface::unknown;
}

bool fits(const Marker& marker, const Ancestor& nearest) {
  const std::string_view vendor = marker.vendor;
  if (!nearest.slurm_step.empty()) return vendor.empty();
  const bool both_families = is_set("PMI_SIZE") && is_set("OMPI_COMM_WORLD_SIZE");
  if (!both_families || nearest.executable.empty()) return true;
  return (vendor == "openmpi") == (name_in(nearest.executable).find("hydra") == std::string::npos);
}

}  // namespace

pid_t parent_of_process(pid_t process) { return static_cast<pid_t>(status_field(process, 4).value_or(0)); }

unsigned long start_of_process(pid_t process) { return status_field(process, 22).value_or(0); }

int launcher_process() { return nearest_launcher().process; }

int Launcher::ranks() const { return static_cast<int>(number_in(job_size.value)); }

std::optional<Launcher> detect_launcher() {
  // Intel MPI sets some of Hydra's variables when it starts alone. With -pmi-port, Hydra gives no size.
  const auto is_marked = [](const Marker& marker) {
    return is_set(marker.variable) && (is_set(marker.job_size) || is_set("PMI_PORT"));
  };
  if (std::none_of(std::begin(markers), std::end(markers), is_marked)) return std::nullopt;
  const Ancestor nearest = nearest_launcher();
  for (const Marker& marker : markers) {
    if (!is_marked(marker) || !fits(marker, nearest)) continue;
    if (*marker.vendor != '\0')
      return Launcher{marker.name, marker.vendor, setting(marker.job_size), nearest.executable};
    if (is_set("SLURM_JOB_ID") && is_slurm_shell(nearest)) return std::nullopt;
    return Launcher{marker.name, "", setting(marker.job_size), "", offered_interface()};
  }
  return std::nullopt;
}

}  // namespace mpimux::loader
