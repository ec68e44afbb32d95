// The memory of pending operations: that none overlaps another's, and that what is being sent stays as it is.
#pragma once

#include "wrappers/check/complaints.hpp"

namespace mpimux::check {

// Memory that is surely used, without gaps. It is empty where that cannot be said.
struct Region {
  std::uintptr_t start = 0, end = 0;

  [[nodiscard]] bool is_empty() const { return start >= end; }
  [[nodiscard]] bool overlaps(Region other) const { return start < other.end && other.start < end; }
};

class Buffer {
 public:
  explicit Buffer(bool is_written) : is_written_(is_written) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Against the pending ones.
  void check_overlap(const Site& site) const {
    if (region.overlaps(written.hull) || (is_written_ && region.overlaps(read.hull))) [[unlikely]]
      look_for_overlap(site);
  }

  // Makes it pending.
  void hold(const Site& site);
  // With the site of the call that ends it, the contents are compared.
  void release(const Site* ending) {
    if (place_ >= 0) leave(ending);
  }

  Region region;
  bool outlives_operation = true;

 private:
  struct Pending {
    std::vector<Buffer*> buffers;
    Region hull;  // around them all; it shrinks only when none is left
  };
  static Pending &read, &written;

  [[gnu::noinline]] void look_for_overlap(const Site& site) const;
  void leave(const Site* ending);

  bool is_written_;
  int place_ = -1;  // among the pending ones
  const Site* site_ = nullptr;
  std::optional<std::uint64_t> digest_;
};

}  // namespace mpimux::check
