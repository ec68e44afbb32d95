// Writes the profile, and prints its summary.
#include "wrappers/profile/totals.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "wrappers/run.hpp"
#include "wrappers/site_name.hpp"
#include "wrappers/threads.hpp"

namespace mpimux::record {
namespace {

template <class Visit>
void for_each_site(Visit visit) {
  Threads<Totals>::for_each([&](const Totals& totals) {
    for (const auto& [key, site] : totals.sites.all()) {
      if (site.calls != 0 || site.later_bytes != 0) visit(site);
    }
  });
}

// In calls other than those that bound the wall time.
std::uint64_t ticks_in_calls(const Totals& totals) {
  std::uint64_t sum = 0;
  for (const auto& [key, site] : totals.sites.all())
    sum += format::outside_wall_time(mpi_name(site.function)) ? 0 : site.ticks;
  return sum;
}

std::uint64_t ticks_in_all_calls() {
  std::uint64_t sum = 0;
  Threads<Totals>::for_each([&](const Totals& totals) { sum += ticks_in_calls(totals); });
  return sum;
}

std::uint64_t ticks_at_start = 0;
std::optional<std::uint64_t> ticks_at_end;

std::uint64_t ticks_outside_wall_time() {
  return ticks_at_start + (ticks_at_end ? ticks_in_all_calls() - *ticks_at_end : 0);
}

template <class... Values>
void add_line(std::string& text, const char* pattern, Values... values) {
  char line[512];
  std::snprintf(line, sizeof line, pattern, values...);
  text.append("\n").append(line);
}

struct FunctionTotals {
  double seconds, calls, bytes;
};

std::string costliest_functions(const std::vector<FunctionTotals>& functions) {
  auto order = all_functions;
  const auto of = [&](Function function) -> const FunctionTotals& {
    return functions[static_cast<std::size_t>(function)];
  };
  std::sort(order.begin(), order.end(),
            [&](Function a, Function b) { return of(a).seconds > of(b).seconds; });
  std::string text;
  add_line(text, "  %-28s %12s %12s %16s", "function", "calls", "seconds", "bytes");
  for (std::size_t i = 0; i < 5 && of(order[i]).calls > 0; ++i) {
    add_line(text, "  %-28s %12.0f %12.6f %16.0f", mpi_name(order[i]), of(order[i]).calls,
             of(order[i]).seconds, of(order[i]).bytes);
  }
  return text;
}

}  // namespace

bool Totals::make_destinations(int world_rank) noexcept {
  if (world_rank < 0 || destinations != nullptr) return false;
  destinations = static_cast<Traffic*>(std::calloc(run().size, sizeof(Traffic)));
  destination_count = destinations == nullptr ? 0 : run().size;
  return destinations != nullptr;
}

// Other threads may be changing their totals.
void mark_start() { ticks_at_start = ticks_in_calls(Threads<Totals>::mine()); }
void mark_end() { ticks_at_end = ticks_in_all_calls(); }

void write_totals() {
  if (run().world == MPI_GROUP_NULL) return;
  const auto nanoseconds = [rate = run().nanoseconds_per_tick()](std::uint64_t ticks) {
    return static_cast<std::int64_t>(static_cast<double>(ticks) * rate);
  };
  run().note("totals", static_cast<std::int64_t>(run().wall_seconds() * 1e9));
  run().note("outside", nanoseconds(ticks_outside_wall_time()));
  for_each_site([&](const Site& site) {
    run().note("calls", site.number, site.calls, nanoseconds(site.ticks), site.bytes + site.later_bytes);
  });
  Threads<Totals>::for_each([](const Totals& totals) {
    for (unsigned rank = 0; rank < totals.destination_count; ++rank) {
      const auto& traffic = totals.destinations[rank];
      if (traffic.messages != 0) run().note("sent", rank, traffic.messages, traffic.bytes);
    }
    for (int bucket = 0; bucket < format::size_buckets; ++bucket) {
      if (totals.sizes[bucket] != 0) run().note("sizes", bucket, totals.sizes[bucket]);
    }
  });
  run().note("end");
}

void print_summary() {
  // Its reductions would count in the simulated time.
  if (simulation() != nullptr) return;
  const double seconds_per_tick = run().nanoseconds_per_tick() / 1e9;
  std::vector<FunctionTotals> mine(function_count);
  const Site* costliest = nullptr;
  struct {
    double seconds;
    int rank;
  } busy{static_cast<double>(ticks_in_all_calls() - ticks_outside_wall_time()) * seconds_per_tick,
         run().rank},
      least{}, most{};
  for_each_site([&](const Site& site) {
    if (format::outside_wall_time(mpi_name(site.function))) return;
    auto& function = mine[static_cast<std::size_t>(site.function)];
    const double seconds = static_cast<double>(site.ticks) * seconds_per_tick;
    function = {function.seconds + seconds, function.calls + static_cast<double>(site.calls),
                function.bytes + static_cast<double>(site.bytes + site.later_bytes)};
    if (costliest == nullptr || site.ticks > costliest->ticks) costliest = &site;
  });
  std::vector<FunctionTotals> all(function_count);
  const double own_wall = run().wall_seconds();
  double wall = 0;
  double all_busy = 0;
  internal_calls.Reduce(mine.data(), all.data(), 3 * function_count, MPI_DOUBLE, MPI_SUM, 0, run().comm);
  internal_calls.Reduce(&busy, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, 0, run().comm);
  internal_calls.Reduce(&busy, &most, 1, MPI_DOUBLE_INT, MPI_MAXLOC, 0, run().comm);
  internal_calls.Reduce(&busy.seconds, &all_busy, 1, MPI_DOUBLE, MPI_SUM, 0, run().comm);
  internal_calls.Reduce(&own_wall, &wall, 1, MPI_DOUBLE, MPI_MAX, 0, run().comm);
  if (run().rank != 0) return;

  std::string text = "profile of " + std::to_string(run().size) + (run().size == 1 ? " rank" : " ranks");
  add_line(text, "  wall time %.3f s; in MPI %.1f%% on average, from %.3f s (rank %d) to %.3f s (rank %d)",
           wall, 100 * all_busy / run().size / wall, least.seconds, least.rank, most.seconds, most.rank);
  text += costliest_functions(all);
  if (costliest != nullptr) {
    add_line(text, "  costliest on rank 0: %s in %s", mpi_name(costliest->function),
             (costliest->is_in_script ? line_name(*costliest->file, costliest->offset)
                                      : site_name(*costliest->file, costliest->offset))
                 .c_str());
  }
  loader::report(text + (run().has_folder() ? "\n  `mpimux report` on its folder tells more." : ""));
}

}  // namespace mpimux::record
