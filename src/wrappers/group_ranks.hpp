// Finds the members of one group in another.
#pragma once

#include <numeric>
#include <vector>

#include "common/internal_calls.hpp"

namespace mpimux::record {

// Of the first `count` members of `group`. One that `other` lacks is MPI_UNDEFINED.
inline std::vector<int> ranks_in(MPI_Group other, MPI_Group group, int count) {
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  if (count > 0)
    internal_calls.Group_translate_ranks(group, count, std::vector(ranks).data(), other, ranks.data());
  return ranks;
}

}  // namespace mpimux::record
