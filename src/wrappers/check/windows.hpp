// One-sided calls, as operations.def names them.
#pragma once

#include <climits>
#include <optional>

#include "wrappers/check/call.hpp"

namespace mpimux::check {

// After a blocking collective.
void note_collective(Call& call);

void makes_window(Call& call, const void* base, MPI_Aint size, MPI_Aint unit);
void made_window(Call& call, MPI_Win win, MPI_Comm comm);
void frees_window(Call& call);

void fences(Call& call, int assertions);
inline constexpr int all_targets = INT_MIN;
void locks(Call& call, int target, int lock_type);
void unlocks(Call& call, int target);
void flushes(Call& call, int target);
void starts_access(Call& call, MPI_Win win, MPI_Group group);
void completes_access(Call& call);
void posts(Call& call, MPI_Win win, MPI_Group group);
void ends_exposure(Call& call, bool is_polled);

struct Transfer {
  std::optional<Data> origin{}, result{};
  int target;
  MPI_Aint displacement;
  MPI_Count count;
  MPI_Datatype type;
  std::optional<MPI_Op> op{};  // of an accumulate
};
void transfers(Call& call, const Transfer& transfer);

}  // namespace mpimux::check
