// What the emulated collectives share: a call's form, its peers, and its buffers as blocks.
#pragma once

#include "emulate/large_counts/types.hpp"

namespace mpimux::emulate {

// The last arguments of a collective, which tell whether it is blocking, nonblocking or persistent.
struct Form {
  explicit Form(MPI_Comm given) : comm(given) {}
  Form(MPI_Comm given, MPI_Request* made) : comm(given), request(made) {
    require(made != nullptr, MPI_ERR_ARG, comm);
  }
  Form(MPI_Comm given, MPI_Info hints, MPI_Request* made) : Form(given, made) {
    persistent = true;
    info = hints;
  }

  template <class Blocking, class Nonblocking, class Persistent, class... Arguments>
  void call_one_of(Blocking blocking, Nonblocking nonblocking, Persistent initialise,
                   Arguments... arguments) const {
    check(persistent           ? initialise(arguments..., comm, info, request)
          : request != nullptr ? nonblocking(arguments..., comm, request)
                               : blocking(arguments..., comm));
  }

  // For the one function that has this form.
  template <class... Parameters, class... Arguments>
  void call(int (*function)(Parameters...), Arguments... arguments) const {
    constexpr std::size_t rest = sizeof...(Parameters) - sizeof...(Arguments);
    if constexpr (rest == 1) check(function(arguments..., comm));
    if constexpr (rest == 2) check(function(arguments..., comm, request));
    if constexpr (rest == 3) check(function(arguments..., comm, info, request));
  }

  MPI_Comm comm;
  MPI_Request* request = nullptr;
  MPI_Info info = MPI_INFO_NULL;
  bool persistent = false;
};

// The ranks with which the blocks of a neighbourhood collective are exchanged.
struct Neighbours {
  explicit Neighbours(MPI_Comm comm);

  // In a grid, what a rank sends to one side arrives from the other (MPI 5.0, section 8.6). So this is the
  // block for the nth receive, if messages are to match in the order of their sending.
  [[nodiscard]] int nth_received(int nth) const { return is_grid ? nth ^ 1 : nth; }

  std::vector<int> sources, destinations;
  bool is_grid = false;
};

// One buffer of a collective: the block for each peer.
using Side = std::function<Block(int)>;

inline const Block no_block{0, 0, MPI_BYTE};

// The same block for all.
inline Side same(MPI_Count count, MPI_Datatype type) {
  return [=](int) { return Block{count, 0, type}; };
}

// As in MPI_Alltoall, MPI_Alltoallv and MPI_Alltoallw. Nothing is read until a block is asked for.
inline Side blocks_of(MPI_Count count, MPI_Datatype type) {
  return [=](int i) { return count == 0 ? no_block : Block{count, times(count * i, extent_of(type)), type}; };
}

template <class Count, class Place>
Side blocks_of(const Count* counts, const Place* places, MPI_Datatype type) {
  return [=](int i) {
    require(counts != nullptr && places != nullptr, MPI_ERR_ARG);
    return counts[i] == 0 ? no_block : Block{counts[i], times(places[i], extent_of(type)), type};
  };
}

template <class Count, class Place>
Side blocks_of(const Count* counts, const Place* places, const MPI_Datatype* types) {
  return [=](int i) {
    require(counts != nullptr && places != nullptr && types != nullptr, MPI_ERR_ARG);
    return counts[i] == 0 ? no_block : Block{counts[i], places[i], types[i]};
  };
}

// These call the plain MPI_Alltoallw, or that MPI_Neighbor_alltoallw of `table` which the back end has. There
// a datatype can stand for any one block, however large or far.
void exchange_blocks(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received,
                     const Form& form);
void exchange_with_neighbours(const Table& table, const void* sendbuf, const Side& sent, void* recvbuf,
                              const Side& received, const Form& form);

}  // namespace mpimux::emulate
