// The thread of rank 0 that takes in all ranks' events.
#pragma once

#include <vector>

namespace mpimux::check::analysis {

// Until each rank has said goodbye, or is gone. Closes the sockets.
void serve(const std::vector<int>& sockets_of_ranks);

}  // namespace mpimux::check::analysis
