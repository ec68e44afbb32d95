// Makes the run's folder and writes its files.
#include "wrappers/run.hpp"

#include <fcntl.h>
#include <mpimux.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <ctime>
#include <utility>

#include "common/simulation.hpp"
#include "core/interface.hpp"
#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/launcher.hpp"

namespace mpimux::record {
namespace {

using loader::concat;

bool make_folders(const std::string& path) {
  if (loader::is_folder(path)) return true;
  return make_folders(loader::parent_of(path)) && (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST);
}

// Returns a folder that has no file `taken`, or a new one if that is empty. Or nothing, with errno set.
std::string make_run_folder(const std::string& name, const std::string& taken) {
  if (!make_folders(loader::output_folder())) return {};
  const std::string stem =
      concat(loader::resolved(loader::output_folder()), "/mpimux-", Run::kind, "-", name);
  for (int copy = 1;; ++copy) {
    std::string path = copy == 1 ? stem : concat(stem, "-", std::to_string(copy));
    if (mkdir(path.c_str(), 0777) == 0) return path;
    if (errno != EEXIST) return {};
    if (!taken.empty() && !loader::exists(path + taken)) return path;
  }
}

std::string time_of_day() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  char text[32];
  std::strftime(text, sizeof text, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
  return text;
}

// Starting a session is not collective, so ranks cannot agree on a name. They use one that they share.
std::string job_name() {
  if (const auto job = loader::setting("SLURM_JOB_ID");
      !job.empty() && !loader::setting("SLURM_STEP_ID").empty()) {
    return concat("slurm", job.value, ".", loader::setting("SLURM_STEP_ID").value);
  }
  const int launcher = loader::launcher_process();
  return launcher == 0 ? concat(time_of_day(), "-", std::to_string(getpid()))
                       : concat("job", std::to_string(launcher), ".",
                                std::to_string(loader::start_of_process(launcher)));
}

}  // namespace

Run& run() {
  static auto& the_run = *new Run;
  return the_run;
}

bool Run::begin(const MPI_Session* session) {
  const std::lock_guard lock(mutex_);
  const bool is_first = world == MPI_GROUP_NULL;
  if (!is_first && session != nullptr) return false;
  status_layout = status_layout_of(mpimux_back_end_abi());
  if (session == nullptr) {
    join_world();
  } else {
    internal_calls.Group_from_session_pset(*session, "mpi://WORLD", &world);
  }
  internal_calls.Group_rank(world, &rank);
  internal_calls.Group_size(world, &size);
  choose_folder();
  if (!is_first) {
    // Those so far were set by the calendar.
    note("clocks");
    note_clocks();
    report_failure();
    return false;
  }

  const std::string early = std::exchange(waiting_, {});
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  note("mpimux", kind, format::version);
  note("rank", rank, size, host,
       loader::resolved(simulation() == nullptr ? "/proc/self/exe" : simulation()->program),
       mpimux_back_end_library(), offset_from_calendar() + loaded_.nanoseconds);
  note_clocks();
  text_file_ = create(kind);
  write_line(std::exchange(waiting_, {}) + early);
  report_failure();
  if (rank == 0 && !error_reported_) loader::report(concat("the ", kind, " goes to ", folder_));
  pthread_atfork(nullptr, nullptr, [] {
    new (&run().mutex_) std::recursive_mutex;
    run().is_forked_ = true;
    run().folder_.clear();
    run().text_file_ = -1;
  });
  return true;
}

// The duplicate keeps the wrapper's messages apart from the program's.
void Run::join_world() {
  int level = MPI_THREAD_MULTIPLE;
  internal_calls.Query_thread(&level);
  // A session has a level of its own.
  threaded = level == MPI_THREAD_MULTIPLE || world != MPI_GROUP_NULL;
  internal_calls.Comm_dup(MPI_COMM_WORLD, &comm);
  internal_calls.Comm_group(comm, &world);
}

void Run::note_clocks() {
  const std::int64_t offset = comm == MPI_COMM_NULL ? offset_from_calendar() : offset_from_rank_zero(comm);
  const Instant now = Instant::now();
  if (begun_.ticks == 0) begun_ = now;
  note_clock(loaded_, offset);
  note_clock(now, offset);
}

void Run::choose_folder() {
  if (folder_.empty() && (comm == MPI_COMM_NULL || rank == 0)) {
    folder_ = comm == MPI_COMM_NULL ? make_run_folder(job_name(), path_of(kind, ""))
                                    : make_run_folder(time_of_day(), "");
    if (folder_.empty()) failed(errno);
  }
  if (comm == MPI_COMM_NULL) return;
  char path[PATH_MAX] = {};
  folder_.copy(path, sizeof path - 1);
  internal_calls.Bcast(path, sizeof path, MPI_CHAR, 0, comm);
  if (*path != '\0' && folder_ != path) move_to(path);
}

// A rank that began with a session takes its files along.
void Run::move_to(const std::string& agreed) {
  // The file system may be local to each machine.
  make_folders(agreed);
  for (const std::string& suffix : suffixes_) {
    if (std::rename(path_of(suffix, folder_).c_str(), path_of(suffix, agreed).c_str()) != 0) failed(errno);
  }
  if (!folder_.empty()) rmdir(folder_.c_str());
  folder_ = agreed;
}

std::string Run::path_of(const std::string& suffix, const std::string& folder) const {
  return concat(folder, "/rank-", std::to_string(rank), ".", suffix);
}

bool Run::has_folder() {
  const std::lock_guard lock(mutex_);
  return !folder_.empty();
}

std::uint64_t Run::free_bytes() {
  const std::lock_guard lock(mutex_);
  struct statvfs disk {};
  // Some file systems do not say.
  return statvfs(folder_.c_str(), &disk) == 0 && disk.f_blocks != 0 ? disk.f_bavail * disk.f_frsize
                                                                    : UINT64_MAX / 2;
}

void Run::end() {
  ended_ = Instant::now();
  if (comm == MPI_COMM_NULL) return;
  note_clock(ended_, offset_from_rank_zero(comm));
  report_failure();
}

void Run::note_clock(Instant instant, std::int64_t offset) {
  note("clock", instant.ticks, instant.nanoseconds + offset);
}

double Run::nanoseconds_per_tick() const {
  const Instant now = Instant::now();
  return static_cast<double>(now.nanoseconds - loaded_.nanoseconds) /
         static_cast<double>(now.ticks - loaded_.ticks);
}

double Run::wall_seconds() const {
  return static_cast<double>((ended_.ticks == 0 ? Instant::now() : ended_).nanoseconds - begun_.nanoseconds) /
         1e9;
}

// One message for the whole job.
void Run::report_failure() {
  int error = error_;
  if (comm != MPI_COMM_NULL) internal_calls.Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, comm);
  if (error == 0 || std::exchange(error_reported_, true) || rank != 0) return;
  loader::report(concat("cannot write all of the ", kind, " under ",
                        folder_.empty() ? loader::output_folder() : folder_, ": ", cause_text(error),
                        ". The job is not affected. ",
                        error == reached_limit ? "MPIMUX_TRACE_LIMIT sets another limit."
                                               : "MPIMUX_OUTPUT names another folder."));
}

std::string Run::cause_text(int cause) {
  if (cause == 0) return "they came before MPI had started";
  if (cause == reached_limit) return "it has reached its limit for a rank";
  return cause == spared_disk ? "the rest of the disk is left to the program" : std::strerror(cause);
}

bool Run::failed(int cause) {
  int none = 0;
  error_.compare_exchange_strong(none, cause);
  return false;
}

int Run::create(const std::string& suffix) {
  const std::lock_guard lock(mutex_);
  if (folder_.empty()) return -1;
  const int descriptor = open(path_of(suffix, folder_).c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  descriptor < 0 ? static_cast<void>(failed(errno)) : suffixes_.push_back(suffix);
  return descriptor;
}

int Run::reopen(const std::string& suffix) {
  const std::lock_guard lock(mutex_);
  const int descriptor = open(path_of(suffix, folder_).c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) failed(errno);
  return descriptor;
}

// Going past the limit would raise SIGXFSZ, which ends the process.
bool Run::fits(std::size_t end) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || end <= limit.rlim_cur || failed(EFBIG);
}

bool Run::reserve(int descriptor, std::size_t bytes) {
  if (descriptor < 0 || !fits(bytes)) return false;
  const int error = posix_fallocate(descriptor, 0, static_cast<off_t>(bytes));
  return error == 0 || failed(error);
}

bool Run::write(int descriptor, const void* bytes, std::size_t count, std::size_t offset) {
  if (descriptor < 0 || !fits(offset + count)) return false;
  for (std::size_t done = 0; done < count;) {
    const ssize_t written = pwrite(descriptor, static_cast<const char*>(bytes) + done, count - done,
                                   static_cast<off_t>(offset + done));
    if (written <= 0 && errno != EINTR) return failed(errno);
    if (written > 0) done += written;
  }
  return true;
}

void Run::write_line(const std::string& line) {
  const std::lock_guard lock(mutex_);
  if (text_file_ < 0) {
    if (begun_.ticks == 0 || waiting_.size() < 4096) waiting_ += line;
  } else if (write(text_file_, line.data(), line.size(), text_size_)) {
    text_size_ += line.size();
  }
}

}  // namespace mpimux::record
