// Checks of single arguments. Each rejects the call if its argument is not valid.
#pragma once

#include "wrappers/check/call.hpp"

namespace mpimux::check {

inline int highest_tag = 32767;  // of this MPI

[[gnu::noinline]] void check_unusual_tag(Call& call, int tag, bool may_be_any);
inline void check_tag(Call& call, int tag, bool may_be_any) {
  if (static_cast<unsigned>(tag) > 32767) [[unlikely]]
    check_unusual_tag(call, tag, may_be_any);
}

[[gnu::noinline]] void reject_rank(Call& call, int rank, const char* role);
// Among the peers of the call's context. Returns whether it is one of them.
inline bool check_rank(Call& call, int rank, const char* role) {
  if (call.context == nullptr || rank == MPI_PROC_NULL) return false;
  if (static_cast<unsigned>(rank) < static_cast<unsigned>(call.context->peers)) [[likely]]
    return true;
  reject_rank(call, rank, role);
  return false;
}

// Returns the operator as the analysis takes it.
int check_operator(Call& call, MPI_Op op, MPI_Datatype type, bool is_one_sided = false);

void check_colour(Call& call, int colour);
void check_grid(Call& call, int dimensions, const int* sizes);
void needs_grid(Call& call, MPI_Comm comm);

}  // namespace mpimux::check
