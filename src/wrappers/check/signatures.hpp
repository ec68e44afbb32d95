// Type signatures (MPI 5.0, section 5.1): the basic datatypes of some data, in order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace mpimux::check {

// Names a pattern that repeats for as long as the data last. Where that is one basic datatype, it is its
// handle. Else it is a hash of the pattern, and so the same on all ranks.
using Signature = std::uint64_t;

// It matches any other. MPI_BYTE and MPI_PACKED have it, and so has a datatype that cannot be followed.
inline constexpr Signature untyped = 0;

struct Amount {
  Signature signature;
  std::uint64_t bytes;
};

// A pattern is a list of amounts of basic datatypes.
using Pattern = std::vector<Amount>;

class Signatures {
 public:
  // Of the parts, one after the other. `is_new` tells whether it has had to keep a further pattern.
  Signature of_sequence(std::span<const Amount> parts, bool& is_new);

  // For passing one on.
  [[nodiscard]] std::string definition_of(Signature signature) const;
  void define(std::span<const std::string> fields);

  // Whether they agree for as long as both last.
  [[nodiscard]] bool agree(Amount first, Amount second) const {
    return first.signature == second.signature || agree_in_parts(first, second);
  }

  // "12 bytes of MPI_INT"
  [[nodiscard]] std::string text_of(Amount amount) const;

 private:
  [[nodiscard]] bool agree_in_parts(Amount first, Amount second) const;
  // A basic datatype's has no end.
  [[nodiscard]] std::span<const Amount> pattern_of(Signature signature, Amount& room) const;

  std::unordered_map<Signature, Pattern> patterns_;
};

}  // namespace mpimux::check
