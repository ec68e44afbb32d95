// Proof that the back end that was asked for has served a run.
#pragma once

#include "cli/job.hpp"

namespace mpimux::cli {

// A file to which each rank adds its back end's path, at its first MPI call.
class Evidence {
 public:
  // Tells the job's ranks of the file.
  explicit Evidence(Job& job);
  Evidence(const Evidence&) = delete;
  Evidence& operator=(const Evidence&) = delete;
  ~Evidence();

  // A sentence for the user, unless this library served the run and no other did.
  [[nodiscard]] std::string doubt(const std::string& library) const;

 private:
  std::string path_;
};

}  // namespace mpimux::cli
