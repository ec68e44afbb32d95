// What the profile adds up, and its output.
#pragma once

#include <cstdlib>

#include "wrappers/format.hpp"
#include "wrappers/groups.hpp"
#include "wrappers/sites.hpp"

namespace mpimux::record {

// One thread's.
struct Totals {
  struct Traffic {
    std::uint64_t messages, bytes;
  };

  explicit Totals(int /*thread*/) {}

  void count_messages(int world_rank, std::uint64_t bytes_each, std::uint64_t messages) {
    sizes[format::size_bucket(bytes_each)] += messages;
    if (static_cast<unsigned>(world_rank) >= destination_count && !make_destinations(world_rank)) [[unlikely]]
      return;
    destinations[world_rank].messages += messages;
    destinations[world_rank].bytes += messages * bytes_each;
  }
  [[gnu::cold]] bool make_destinations(int world_rank) noexcept;

  std::uint64_t ticks_in_calls = 0;
  unsigned destination_count = 0;
  Traffic* destinations = nullptr;  // by world rank; pages that stay zero cost no memory
  std::array<std::uint64_t, format::size_buckets> sizes{};
  Groups groups;
  Sites sites;
};

// The bounds of the wall time. Calls outside them are listed, but are no part of the time in MPI.
void mark_start();
void mark_end();

// Appends the totals of all threads to this rank's file. A later set replaces an earlier one.
void write_totals();

// Collective. Rank 0 prints a few lines.
void print_summary();

}  // namespace mpimux::record
