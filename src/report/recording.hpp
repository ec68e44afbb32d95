// A recorded run as its text files describe it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "wrappers/finding.hpp"
#include "wrappers/format.hpp"

namespace mpimux::report {

using Nanoseconds = std::int64_t;

struct Totals {
  std::uint64_t calls = 0;
  Nanoseconds time = 0;
  std::uint64_t bytes = 0;

  Totals& operator+=(const Totals& more) {
    return *this = {calls + more.calls, time + more.time, bytes + more.bytes};
  }
};

struct Traffic {
  std::uint64_t messages = 0, bytes = 0;

  Traffic& operator+=(const Traffic& more) { return *this = {messages + more.messages, bytes + more.bytes}; }
};

// Sites and communicators are shared by all ranks. Each rank has its own numbers for them.
struct Site {
  int index = 0, function = 0;
  std::string file;
  std::uint64_t offset = 0;
  std::int64_t modified = 0;

  mutable std::string known_name{};

  [[nodiscard]] const std::string& name() const;
};

struct Comm {
  int index = 0;
  std::string name;
  const std::vector<int>*first_group = nullptr, *second_group = nullptr;  // differ in an intercommunicator
  bool is_window = false;
};

struct CommView {
  Comm* comm = nullptr;
  const std::vector<int>* peers = nullptr;

  // Special values stay as they are.
  [[nodiscard]] int world_rank(int peer) const {
    if (peer < 0) return peer;
    return peers != nullptr && static_cast<std::size_t>(peer) < peers->size() ? (*peers)[peer]
                                                                              : format::unknown;
  }
};

struct Rank {
  int number = 0;
  std::string host;
  std::vector<std::pair<std::uint64_t, Nanoseconds>> clock;
  std::unordered_map<int, const Site*> sites;
  std::unordered_map<int, CommView> comms;
  std::vector<std::string> event_files;  // one for each thread

  [[nodiscard]] double nanoseconds_per_tick() const;
  [[nodiscard]] Nanoseconds nanoseconds_in(std::uint64_t ticks) const;

  // From a profile's file, or added up from a trace. That starts with the totals of the events that it lacks.
  bool has_totals = false;
  Nanoseconds wall = 0;
  Nanoseconds outside = 0;  // in calls before or after the wall time, but for those that bound it
  std::unordered_map<const Site*, Totals> by_site;
  std::map<int, Traffic> sent;
  std::map<int, std::uint64_t> sizes;
};

struct Recording {
  // Takes a run's folder, or one that holds runs. Throws if nothing in it can be read.
  explicit Recording(const std::string& path);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  [[nodiscard]] bool is_trace() const { return kind == "trace"; }
  [[nodiscard]] bool is_check() const { return kind == "check"; }
  void note_damage(const std::string& text);
  void note_lost_events(const std::string& file, std::uint64_t bytes);

  std::string folder, kind, program, back_end;
  int version = format::version;
  int runs_in_folder = 1;
  int size = 0;
  Nanoseconds origin = 0;   // the earliest rank's start
  std::vector<Rank> ranks;  // those that could be read, in order
  std::vector<std::string> functions;
  std::deque<Site> sites;
  std::deque<Comm> comms;
  std::map<std::string, std::vector<int>> groups;
  std::vector<format::Finding> findings;
  std::vector<std::string> damage;
  std::map<std::string, std::string>
      why_dropped;  // for the events files whose totals are kept, by their stem
};

}  // namespace mpimux::report
