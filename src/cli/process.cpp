// Starts other programs, collects their output and cleans up after them.
#include "cli/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/launcher.hpp"
#include "loader/site.hpp"

namespace mpimux::cli {
namespace {

constexpr double seconds_to_clean_up = 2;

// One of a child's output streams. A runaway job cannot fill the memory.
class Capture {
 public:
  Capture() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0)
      throw loader::Failure("cannot make a pipe: ", std::strerror(errno));
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { close(ends_[0]); }

  void become(int stream) const { dup2(ends_[1], stream); }
  void leave_writing_to_child() const { close(ends_[1]); }
  [[nodiscard]] pollfd to_poll() const { return {finished_ ? -1 : ends_[0], POLLIN, 0}; }

  void read_some() {
    std::array<char, 65536> buffer;
    const ssize_t size = read(ends_[0], buffer.data(), buffer.size());
    finished_ = size <= 0;
    if (size > 0) (head_.size() < half_limit ? head_ : tail_).append(buffer.data(), size);
    if (tail_.size() > 2 * half_limit) drop_middle();
  }

  std::string text() {
    for (pollfd waiting = to_poll(); poll(&waiting, 1, 0) > 0; waiting = to_poll()) read_some();
    drop_middle();
    return head_ + (dropped_ == 0 ? "" : fmt::format("\n[{} bytes left out]\n", dropped_)) + tail_;
  }

 private:
  static constexpr std::size_t half_limit = 8 << 20;

  void drop_middle() {
    const std::size_t excess = tail_.size() - std::min(tail_.size(), half_limit);
    tail_.erase(0, excess);
    dropped_ += excess;
  }

  std::array<int, 2> ends_{};
  std::string head_, tail_;
  std::size_t dropped_ = 0;
  bool finished_ = false;
};

// Signals arrive as reads, so that one poll waits for everything.
class Signals {
 public:
  Signals() {
    sigset_t wanted;
    sigemptyset(&wanted);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&wanted, number);
    sigprocmask(SIG_BLOCK, &wanted, &before_);
    descriptor_ = signalfd(-1, &wanted, SFD_CLOEXEC);
  }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() {
    close(descriptor_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  void restore_in_child() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }
  [[nodiscard]] pollfd to_poll() const { return {descriptor_, POLLIN, 0}; }
  [[nodiscard]] int next() const {
    signalfd_siginfo info{};
    return read(descriptor_, &info, sizeof info) > 0 ? static_cast<int>(info.ssi_signo) : 0;
  }

 private:
  sigset_t before_{};
  int descriptor_;
};

using ChildrenByParent = std::map<pid_t, std::vector<pid_t>>;

ChildrenByParent all_children() {
  ChildrenByParent found;
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0)
    return found;  // spares reading all of /proc
  for (const auto& folder : loader::matching("/proc/[0-9]*")) {
    const pid_t process = std::stoi(loader::name_in(folder));
    found[loader::parent_of_process(process)].push_back(process);
  }
  return found;
}

// Children first: MPICH 4.0 returns from MPI_Abort into the program when the rank's parent dies.
void kill_tree(pid_t process, ChildrenByParent& children) {
  for (const pid_t child : std::exchange(children[process], {})) kill_tree(child, children);
  kill(process, SIGKILL);
}

// Launchers put ranks in sessions of their own. As a subreaper, this process inherits each orphan.
void kill_descendants(const std::vector<pid_t>& spared) {
  for (bool any = true; any;) {
    any = false;
    ChildrenByParent children = all_children();
    for (const pid_t child : children[getpid()]) {
      if (std::find(spared.begin(), spared.end(), child) != spared.end()) continue;
      kill_tree(child, children);
      waitpid(child, nullptr, 0);
      any = true;
    }
  }
}

int as_a_shell_reports(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// Returns 0 in the child, which ends with this process.
pid_t start_child(const Signals& signals) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) throw loader::Failure("cannot start a process: ", std::strerror(errno));
  if (child == 0) {
    signals.restore_in_child();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
  }
  return child;
}

}  // namespace

std::string Outcome::verdict() const {
  return timed_out ? "timed out" : status == 0 ? "passed" : fmt::format("exit {}", status);
}

void replace_process(const Command& command) {
  for (const auto& [name, value] : command.variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  for (const auto& word : command.words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  loader::report(fmt::format("cannot run \"{}\": {}.", command.words[0], std::strerror(error)));
  _exit(error == ENOENT ? 127 : 126);
}

int run_attached(const Command& command) {
  const Signals signals;
  const pid_t child = start_child(signals);
  if (child == 0) replace_process(command);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (const int number = signals.next(); number != SIGCHLD) kill(child, number);
  }
  return as_a_shell_reports(status);
}

Outcome run_captured(const Command& command, double timeout_seconds) {
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  // A shell that became this process may have left it children, which are not the job's.
  const auto spared = all_children()[getpid()];
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Signals signals;
  Capture output;
  Capture errors;
  const pid_t child = start_child(signals);
  if (child == 0) {
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    output.become(STDOUT_FILENO);
    errors.become(STDERR_FILENO);
    replace_process(command);
  }
  output.leave_writing_to_child();
  errors.leave_writing_to_child();

  Outcome outcome;
  int interruption = 0;
  int status = SIGKILL;
  bool stopping = false;
  for (double deadline = timeout_seconds; waitpid(child, &status, WNOHANG) == 0;) {
    const double left = deadline - elapsed();
    if (left <= 0 && stopping) break;
    if (!stopping && (left <= 0 || interruption != 0)) {
      // Asked first, a launcher ends its remote ranks and removes its files.
      kill(child, SIGTERM);
      stopping = outcome.timed_out = true;
      deadline = elapsed() + seconds_to_clean_up;
      continue;
    }
    std::array waiting{output.to_poll(), errors.to_poll(), signals.to_poll()};
    poll(waiting.data(), waiting.size(), static_cast<int>(std::min(left, 60.0) * 1000) + 1);
    if (waiting[0].revents != 0) output.read_some();
    if (waiting[1].revents != 0) errors.read_some();
    if (const int number = waiting[2].revents != 0 ? signals.next() : SIGCHLD; number != SIGCHLD)
      interruption = number;
  }
  outcome.seconds = elapsed();
  kill_descendants(spared);
  if (interruption != 0) throw Interrupted{interruption};
  outcome.status = as_a_shell_reports(status);
  outcome.output = output.text();
  outcome.errors = errors.text();
  return outcome;
}

std::string find_program(const std::string& word) {
  if (word.find('/') != std::string::npos) return loader::is_executable(word) ? word : "";
  for (const auto& folder : loader::setting("PATH").items()) {
    if (std::string path = loader::concat(folder, "/", word); loader::is_executable(path)) return path;
  }
  return {};
}

std::string own_program() { return loader::resolved("/proc/self/exe"); }

std::string own_library(const std::string& relative_path) {
  return loader::own_library_folder() + "/" + relative_path;
}

}  // namespace mpimux::cli
