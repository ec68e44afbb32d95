// Finds the profiles, traces and findings that the runs of `mpimux matrix` leave.
#pragma once

#include <map>
#include <set>
#include <string>

#include "cli/junit.hpp"

namespace mpimux::cli {

class NewRecordings {
 public:
  NewRecordings();

  // After a run. Keeps its profile or trace if it has passed, and gives it its findings.
  void look_after(Run& run, const std::string& library);
  // One for each number of ranks that has recordings on several MPIs.
  void print_comparisons() const;

 private:
  std::set<std::string> known_;
  std::map<int, std::map<std::string, std::string>> by_ranks_;  // the folder for each MPI's name
};

}  // namespace mpimux::cli
