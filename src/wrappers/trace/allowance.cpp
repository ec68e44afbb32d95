// Keeps count of what the trace has written.
#include "wrappers/trace/allowance.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "wrappers/run.hpp"

namespace mpimux::record {
namespace {

std::mutex mutex;
std::uint64_t limit = 1 << 30;
std::uint64_t written = 0;
std::uint64_t may_add_unasked = 0;
std::optional<std::uint64_t> to_leave_free;

// "500M", "2 GiB" or "1.5g"; nothing for other text.
std::optional<std::uint64_t> bytes_in(const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  double number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + digits, number);
  const std::string unit = loader::lower_case(loader::clean(text.substr(digits)));
  const std::size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const std::string rest = unit.empty() ? "" : unit.substr(1);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + digits || power == std::string_view::npos ||
      !(rest.empty() || rest == "b" || rest == "ib"))
    return std::nullopt;
  return static_cast<std::uint64_t>(std::min(number * static_cast<double>(1ULL << 10 * power), 1e18));
}

// Asking a parallel file system is slow, so it is asked again only when all ranks together could have used
// half of what was to spare.
bool has_free_space(std::uint64_t bytes) {
  if (bytes <= may_add_unasked) return true;
  const std::uint64_t free = run().free_bytes();
  if (!to_leave_free) to_leave_free = std::min<std::uint64_t>(free / 2, 16ULL << 30);
  if (free < *to_leave_free + bytes) return false;
  may_add_unasked = std::clamp<std::uint64_t>((free - *to_leave_free) / 2 / run().size, bytes, 16 << 20);
  return true;
}

}  // namespace

void read_trace_limit() {
  const auto setting = loader::setting(loader::variable::trace_limit);
  if (setting.empty()) return;
  const auto bytes = loader::lower_case(setting.value) == "none" ? UINT64_MAX : bytes_in(setting.value);
  if (!bytes) loader::fail(setting.quoted() + " is no size. Write it as 500M or 2G, or as none.");
  limit = *bytes;
}

bool may_write(std::uint64_t bytes) {
  const std::lock_guard lock(mutex);
  if (written + bytes > limit) return run().failed(Run::reached_limit);
  if (!has_free_space(bytes)) return run().failed(Run::spared_disk);
  written += bytes;
  may_add_unasked -= bytes;
  return true;
}

}  // namespace mpimux::record
