// Collects what the ranks say of their back end, and `mpimux test`, which needs no more than that.
#include "cli/evidence.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "cli/commands.hpp"
#include "loader/failure.hpp"

namespace mpimux::cli {
namespace {

// Under a batch system all ranks may be on other nodes, which share the working folder and not the temporary
// one.
std::filesystem::path shared_folder() {
  for (const char* job : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}) {
    if (!loader::setting(job).empty() && access(".", W_OK) == 0) return std::filesystem::current_path();
  }
  return std::filesystem::absolute(std::filesystem::temp_directory_path());
}

}  // namespace

Evidence::Evidence(Job& job) : path_(shared_folder() / ".mpimux-evidence-XXXXXX") {
  const int descriptor = mkstemp(path_.data());
  if (descriptor < 0) throw loader::Failure("cannot make the file ", path_, ": ", std::strerror(errno), ".");
  close(descriptor);
  job.variables[loader::variable::evidence] = path_;
}

Evidence::~Evidence() { unlink(path_.c_str()); }

std::string Evidence::doubt(const std::string& library) const {
  std::ifstream file(path_);
  bool has_served = false;
  for (std::string line; std::getline(file, line); has_served = true) {
    if (line != library) return loader::concat("a process of the run used ", line, ", not ", library, ".");
  }
  if (has_served) return {};
  return loader::concat(
      "no process of the run called ", library,
      ". The program makes no MPI call, or reaches an MPI past mpimux. See `mpimux doctor PROGRAM`.");
}

int run_as_test(const TestOptions& options) {
  const auto choice = loader::choose_back_end(options.selection.back_end);
  Job job = local_job(options.command, options.ranks);
  int status = 0;
  std::string doubt;
  {
    const Evidence evidence(job);
    status = run_attached(launch_command(choice, options.selection.wrappers, job));
    doubt = evidence.doubt(choice.installation.library);
  }
  if (doubt.empty() || status == options.skip_status) return status;
  loader::report(doubt);
  // CTest overlooks the exit status under WILL_FAIL and PASS_REGULAR_EXPRESSION, but never a signal.
  std::raise(SIGKILL);
  return 1;
}

}  // namespace mpimux::cli
