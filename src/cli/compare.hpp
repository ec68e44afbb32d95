// Finds the profiles and traces that the runs of `mpimux matrix` leave.
#pragma once

#include <map>
#include <set>
#include <string>

namespace mpimux::cli {

class NewRecordings {
 public:
  NewRecordings();

  // After a run that has passed.
  void look_after(const std::string& name, const std::string& library, int ranks);
  // One for each number of ranks that has recordings on several MPIs.
  void print_comparisons() const;

 private:
  std::set<std::string> known_;
  std::map<int, std::map<std::string, std::string>> by_ranks_;  // the folder for each MPI's name
};

}  // namespace mpimux::cli
