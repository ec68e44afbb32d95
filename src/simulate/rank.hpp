// A simulated rank, from its start to its end. SimGrid runs one at a time, and switches within MPI calls and
// sleeps.
#pragma once

#include <csetjmp>
#include <functional>

#include "simulate/modules.hpp"

namespace mpimux::simulate {

struct Rank {
  int number = 0;
  std::vector<Copy> copies;  // each after those that it needs
  std::size_t program = 0;   // its place among them
  cli::Words arguments;
  std::vector<char*> argv;
  std::vector<std::function<void()>> exit_handlers;
  int folder = -1;               // the descriptor of its working folder, once it has changed that
  bool is_in_simulator = false;  // whose own calls to the C library are real
  bool has_started_mpi = false, has_ended_mpi = false;
  int status = 0;
  std::string stuck_in;  // in a deadlock
  std::jmp_buf end{};

  [[nodiscard]] bool owns(const void* address) const;
  [[nodiscard]] bool is_within_mpi() const { return has_started_mpi && !has_ended_mpi; }

  // Loads this rank's copy of a library, runs its constructors, and returns its handle.
  void* open(const Module& module);
  [[noreturn]] void exit(int with_status, bool runs_handlers = true);
};

// Null on a thread that the program has made, in a forked child, and while the simulator is at work.
Rank* current_rank();

// The ranks' number, program and arguments, before SimGrid starts.
void prepare_ranks(int count, const Module& program, const cli::Words& command);
// Whether each needs a thread of its own, for the program's thread-local variables.
bool ranks_need_threads();
// Gives the calling thread the first values of those variables.
void initialise_thread_locals(const Rank& rank);

// Says how the run has ended, and returns its exit status.
int conclude();
// Ends all ranks at once, as a launcher would.
[[noreturn]] void end_job(int status, const std::string& reason);

// Lives while other ranks may run, and then puts back what they share with this one.
class Pause {
 public:
  explicit Pause(const Rank& rank);
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause();

 private:
  // The C++ runtime's list of caught exceptions, and its count of those in flight.
  struct Exceptions {
    void* caught;
    unsigned uncaught;
  };

  const Rank& rank_;
  Exceptions* shared_;
  Exceptions own_;
};

// For the working folder, which the process has only one of.
void note_new_folder(Rank& rank);

// In a handler for any exception from SimGrid. If that is the one by which it ends a deadlocked rank, this
// notes the call and does not return. The program's frames are not unwound, as their destructors might call
// MPI.
void leave_if_stuck(Rank& rank, const std::string& call);

}  // namespace mpimux::simulate
