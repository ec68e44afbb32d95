// The totals of the windows that a trace had no room for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "wrappers/format.hpp"

namespace mpimux::record {

class Dropped {
 public:
  // Each follows the one before.
  void add(const char* window);
  // In the form of docs/formats.md. It never gets shorter, so it can be written over an earlier one.
  [[nodiscard]] std::string text(const std::string& cause) const;

  // A start's record does not say what it moves.
  static void note_persistent(std::uint64_t request, int site, const format::Record& description);

 private:
  struct Totals {
    std::uint64_t count = 0, ticks = 0, bytes = 0;
  };
  struct OpenCall {
    int site;
    std::uint64_t start, nested_ticks;
    std::size_t first_detail;
  };

  void leave(const format::Record& mark);
  void add_details(const OpenCall& call);
  void add_transfer(int site, const format::Record& description);

  std::vector<OpenCall> open_;
  std::vector<format::Record> details_;
  std::map<int, Totals> by_site_;
  std::map<std::pair<int, int>, Totals> sent_;  // by communicator and peer
  std::map<int, std::uint64_t> sizes_;
};

}  // namespace mpimux::record
