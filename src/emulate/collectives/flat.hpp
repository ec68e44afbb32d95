// The collectives as messages between each pair of ranks. They do not scale, but need no communicator of
// their own.
#pragma once

#include "emulate/collectives/schedule.hpp"

namespace mpimux::emulate::flat {

// A buffer that has one block is given as `same`.
void exchange(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, const Form& form);
void gather_all(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, const Form& form);
void gather(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, int root,
            const Form& form);
void scatter(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, int root,
             const Form& form);
void among_neighbours(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received,
                      const Form& form);
void barrier(const Form& form);

struct Reduction {
  const void* sendbuf;
  void* recvbuf;
  MPI_Count count;
  MPI_Datatype type;
  MPI_Op op;
  // The part of the result that this rank keeps.
  MPI_Count first = 0, kept = count;
};

// This rank sends to the peers from `to.first` to before `to.second`, and receives likewise.
void reduce(const Reduction& reduction, std::pair<int, int> to, std::pair<int, int> from, const Form& form);

}  // namespace mpimux::emulate::flat
