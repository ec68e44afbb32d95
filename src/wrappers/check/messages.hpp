// Point-to-point calls and files, as operations.def names them.
#pragma once

#include "wrappers/check/call.hpp"

namespace mpimux::check {

// The flags of a send.
inline constexpr std::uint8_t standard = flag::may_finish_early, synchronous = 0,
                              buffered = flag::never_waits;

void sends(Call& call, const Data& data, int destination, int tag, std::uint8_t mode);
// In a call that does both, this comes first.
void receives(Call& call, const Data& data, int source, int tag);
// After those two, where they have one buffer.
void replaces(Call& call);

// With `takes`, the message is the probe's from then on.
void probes(Call& call, int source, int tag, bool takes);
void may_probe(Call& call, int source, int tag, MPI_Status*& status);
void found(Call& call, const MPI_Status& status, bool takes);
void holds(Call& call, MPI_Message message);
void receives_held(Call& call, const Data& data, const MPI_Message* message);

// A message that only stands for a synchronisation. A receive waits.
void signal(Call& call, Type type, int peer, int tag, std::uint8_t flags);

// Its buffer is in use only in parts, and its matching is not followed.
void transfers_in_parts(Call& call, const Data& data, int peer, int tag);

// For files and packing.
void reads(Call& call, const Data& data);
void writes(Call& call, const Data& data);

}  // namespace mpimux::check
