// Which MPI functions the program's own code names.
#pragma once

#include <string>
#include <vector>

#include "dispatch/table.hpp"

namespace mpimux::front {

class Imports {
 public:
  // Of all that is loaded now, other than MPIs and mpimux.
  Imports();
  // In any language and form: mpi_send_f08_ and MPI_Send_c count for MPI_Send.
  bool operator()(Function function) const;

 private:
  std::vector<std::string> names_;
};

}  // namespace mpimux::front
