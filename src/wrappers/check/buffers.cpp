// Keeps the pending buffers.
#include "wrappers/check/buffers.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "wrappers/check/log.hpp"

namespace mpimux::check {
namespace {

constexpr std::size_t most_compared = 1024;
// Of a longer buffer, the two ends are read.
constexpr std::size_t most_read = 16 << 10;
constexpr std::int64_t cost_of_a_read = 16 << 10;  // in bytes that take as long

// Through the kernel, since it may be a device's memory, or have been freed.
[[gnu::noinline]] std::optional<std::uint64_t> digest_of(Region region) {
  static std::array<char, most_read> copy;
  static const pid_t process = static_cast<pid_t>(syscall(SYS_getpid));
  const std::size_t size = std::min(region.end - region.start, most_read);
  const iovec to{copy.data(), size};
  const std::array<iovec, 2> from{{{reinterpret_cast<void*>(region.start), size - size / 2},
                                   {reinterpret_cast<void*>(region.end - size / 2), size / 2}}};
  the_log.reading_allowance.fetch_sub(cost_of_a_read + static_cast<std::int64_t>(size),
                                      std::memory_order_relaxed);
  if (process_vm_readv(process, &to, 1, from.data(), size == 1 ? 1 : 2, 0) != static_cast<ssize_t>(size))
    return std::nullopt;
  return std::hash<std::string_view>{}({copy.data(), size});
}

// A flood of messages is sampled, which must not crowd out a place that is rarely called.
bool may_read(const Site& site) {
  constexpr std::uint64_t always_read = 16;
  return site.calls <= always_read || the_log.reading_allowance.load(std::memory_order_relaxed) > 0;
}

}  // namespace

Buffer::Pending &Buffer::read = *new Pending, &Buffer::written = *new Pending;

void Buffer::look_for_overlap(const Site& site) const {
  if (region.is_empty()) return;
  for (const Pending* pending : {&written, &read}) {
    if (pending == &read && !is_written_) return;
    for (const Buffer* other :
         std::span(pending->buffers).last(std::min(pending->buffers.size(), most_compared))) {
      if (!region.overlaps(other->region)) continue;
      return complain(Kind::overlap, site,
                      words("a call ", is_written_ ? "writes" : "reads", " memory that a pending operation ",
                            other->is_written_ ? "writes." : "reads."),
                      {other->site_, "is not complete yet"});
    }
  }
}

void Buffer::hold(const Site& site) {
  if (region.is_empty()) return;
  auto& [buffers, hull] = is_written_ ? written : read;
  hull =
      buffers.empty() ? region : Region{std::min(hull.start, region.start), std::max(hull.end, region.end)};
  place_ = static_cast<int>(buffers.size());
  buffers.push_back(this);
  site_ = &site;
  digest_ = !is_written_ && outlives_operation && may_read(site) ? digest_of(region) : std::nullopt;
}

void Buffer::leave(const Site* ending) {
  auto& [buffers, hull] = is_written_ ? written : read;
  buffers[place_] = buffers.back();
  buffers[place_]->place_ = place_;
  buffers.pop_back();
  place_ = -1;
  if (buffers.empty()) hull = {};
  if (digest_ && ending != nullptr && digest_of(region) != digest_)
    complain(Kind::changed_buffer, *site_, "a buffer has changed while it was being sent.",
             {ending, "completes it"});
}

}  // namespace mpimux::check
