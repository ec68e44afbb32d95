// Gives a message, or a collective, the same number on all its ranks, without a look at the others' events.
//
// MPI keeps messages with one sender, receiver, communicator and tag in order, and a communicator's
// collectives too. So each rank only has to count.
#pragma once

#include <unordered_map>

#include "report/replay.hpp"

namespace mpimux::report {

class Numbering {
 public:
  explicit Numbering(int rank) : rank_(rank) {}

  // 0 while a wildcard leaves the message open, and for what is no message or collective.
  std::uint64_t next(const Transfer& transfer) {
    const std::uint64_t series = series_of(transfer);
    return series == 0 ? 0 : nth_of(series, ++counts_[counter_of(series, transfer)]);
  }

  // For a receive that was cancelled.
  void take_back(const Transfer& transfer) { --counts_[counter_of(series_of(transfer), transfer)]; }

  // Below 2^53, which a JSON number holds exactly.
  static std::uint64_t nth_of(std::uint64_t series, std::uint64_t nth) { return mix(series, nth) >> 11 | 1; }

 private:
  static std::uint64_t mix(std::uint64_t state, std::uint64_t value) {
    state = (state ^ value) * 0x9e3779b97f4a7c15;
    return state ^ state >> 29;
  }

  // A rank may send to itself.
  static std::uint64_t counter_of(std::uint64_t series, const Transfer& transfer) {
    return series + (transfer.type == format::Type::send ? 0 : 1);
  }

  [[nodiscard]] std::uint64_t series_of(const Transfer& transfer) const {
    using format::Type;
    if (transfer.comm == nullptr) return 0;
    if (transfer.type == Type::collective || transfer.type == Type::use)
      return mix(1ULL << 40, transfer.comm->index);
    if ((transfer.type != Type::send && transfer.type != Type::receive) || transfer.peer < 0 ||
        transfer.tag < 0)
      return 0;
    const auto [from, to] =
        transfer.type == Type::send ? std::pair(rank_, transfer.peer) : std::pair(transfer.peer, rank_);
    return mix(mix(mix(mix(1ULL << 41, from), to), transfer.comm->index), transfer.tag);
  }

  int rank_;
  std::unordered_map<std::uint64_t, std::uint64_t> counts_;
};

}  // namespace mpimux::report
