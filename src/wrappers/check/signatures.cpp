// Builds and compares type signatures.
#include "wrappers/check/signatures.hpp"

#include <algorithm>

#include "abi/abis.hpp"
#include "wrappers/check/events.hpp"
#include "wrappers/check/names.hpp"

namespace mpimux::check {
namespace {

// Beyond these a datatype counts as untyped, so that time and memory stay bounded.
constexpr std::size_t longest_pattern = 256, most_patterns = 4096;

// Goes through a pattern again and again.
class Walk {
 public:
  explicit Walk(std::span<const Amount> pattern) : pattern_(pattern), left_(pattern[0].bytes) {}

  [[nodiscard]] Amount next() const { return {pattern_[part_].signature, left_}; }
  [[nodiscard]] bool is_at_start() const { return part_ == 0 && left_ == pattern_[0].bytes; }

  // At most those of `next`.
  void pass(std::uint64_t bytes) {
    if ((left_ -= bytes) != 0) return;
    part_ = (part_ + 1) % pattern_.size();
    left_ = pattern_[part_].bytes;
  }

 private:
  std::span<const Amount> pattern_;
  std::size_t part_ = 0;
  std::uint64_t left_;
};

std::string name_of_basic(Signature signature) {
  const char* name = name_of_constant<kind::Datatype>(static_cast<std::intptr_t>(signature));
  return name == nullptr ? "MPI_BYTE" : name;
}

}  // namespace

std::span<const Amount> Signatures::pattern_of(Signature signature, Amount& room) const {
  const bool is_basic = signature < abi::Standard::predefined_limit;
  if (const auto found = is_basic ? patterns_.end() : patterns_.find(signature); found != patterns_.end())
    return found->second;
  room = {is_basic ? signature : untyped, UINT64_MAX};
  return {&room, 1};
}

Signature Signatures::of_sequence(std::span<const Amount> parts, bool& is_new) {
  Pattern pattern;
  Signature signature = 0;
  for (auto [part, left] : parts) {
    Amount room{};
    for (Walk walk(pattern_of(part, room)); left > 0;) {
      const Amount piece{walk.next().signature, std::min(left, walk.next().bytes)};
      if (pattern.empty() || pattern.back().signature != piece.signature)
        pattern.push_back({piece.signature, 0});
      if (pattern.size() > longest_pattern) return untyped;
      pattern.back().bytes += piece.bytes;
      left -= piece.bytes;
      walk.pass(piece.bytes);
    }
  }
  if (pattern.size() < 2) return pattern.empty() ? untyped : pattern[0].signature;
  for (const Amount& piece : pattern) signature = mixed(mixed(signature, piece.signature), piece.bytes);
  signature |= std::uint64_t{1} << 63;
  if (patterns_.size() >= most_patterns && !patterns_.contains(signature)) return untyped;
  is_new = patterns_.try_emplace(signature, std::move(pattern)).second;
  return signature;
}

std::string Signatures::definition_of(Signature signature) const {
  std::string fields = words("\t", signature);
  for (const Amount& piece : patterns_.at(signature))
    fields += words("\t", piece.signature, "\t", piece.bytes);
  return fields;
}

void Signatures::define(std::span<const std::string> fields) {
  Pattern pattern;
  for (std::size_t i = 1; i + 1 < fields.size(); i += 2)
    pattern.push_back({std::stoull(fields[i]), std::stoull(fields[i + 1])});
  patterns_.try_emplace(std::stoull(fields[0]), std::move(pattern));
}

bool Signatures::agree_in_parts(Amount first, Amount second) const {
  if (first.signature == untyped || second.signature == untyped) return true;
  std::array<Amount, 2> rooms{};
  Walk one(pattern_of(first.signature, rooms[0]));
  Walk other(pattern_of(second.signature, rooms[1]));
  std::uint64_t left = std::min(first.bytes, second.bytes);
  // Two patterns that agree for as long as both together agree for ever.
  for (std::size_t steps = 0; left > 0 && steps < 4 * longest_pattern; ++steps) {
    const Signature mine = one.next().signature;
    const Signature theirs = other.next().signature;
    if (mine != theirs && mine != untyped && theirs != untyped) return false;
    const std::uint64_t bytes = std::min({left, one.next().bytes, other.next().bytes});
    one.pass(bytes);
    other.pass(bytes);
    left -= bytes;
    if (one.is_at_start() && other.is_at_start()) break;
  }
  return true;
}

std::string Signatures::text_of(Amount amount) const {
  constexpr std::size_t most_named = 6;
  if (amount.bytes == 0) return "nothing";
  std::string text = words(amount.bytes, amount.bytes == 1 ? " byte" : " bytes");
  if (amount.signature == untyped) return text;
  Amount room{};
  const auto pattern = pattern_of(amount.signature, room);
  if (pattern.size() == 1) return text + " of " + name_of_basic(pattern[0].signature);
  for (std::size_t i = 0; i < std::min(pattern.size(), most_named); ++i)
    text += words(i == 0 ? " of {" : ", ", pattern[i].bytes, " of ", name_of_basic(pattern[i].signature));
  return text + (pattern.size() > most_named ? ", ...}" : "}");
}

}  // namespace mpimux::check
