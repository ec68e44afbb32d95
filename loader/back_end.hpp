// Loads an MPI so that it keeps to itself.
//
// A back end calls its own MPI_* names through its GOT, where they would bind to the front.
// RTLD_DEEPBIND prevents that, but breaks `environ`, malloc replacements and the sanitizers. So the
// library is opened in the ordinary way, and then only its MPI imports are pointed back at it.
#pragma once

#include <cfenv>

#include "loader/choice.hpp"
#include "loader/library.hpp"

namespace mpimux::loader {

// Once in a process. `fronts` are mpimux's own libraries, which are left as they are. Where two define one
// name, the first is the program's.
Library load_back_end(const Choice& choice, const std::vector<Library>& fronts);

// Whether a symbol belongs to an MPI's public interface.
bool is_mpi_symbol(std::string_view name);

// The paths of the MPIs in this process other than the back end, once that is loaded.
std::vector<std::string> other_mpis();

// MPIs and their network libraries divide by zero while they start, so traps are off for that time.
// Threads that they start inherit the setting.
class FloatingPointTrapsOff {
 public:
  FloatingPointTrapsOff() { feholdexcept(&saved_); }
  FloatingPointTrapsOff(const FloatingPointTrapsOff&) = delete;
  FloatingPointTrapsOff& operator=(const FloatingPointTrapsOff&) = delete;
  ~FloatingPointTrapsOff() { fesetenv(&saved_); }

 private:
  fenv_t saved_{};
};

}  // namespace mpimux::loader
