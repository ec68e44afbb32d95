// The summary as JSON.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "report/outputs.hpp"

namespace mpimux::report {

using Json = nlohmann::ordered_json;

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json summary_json(const Recording& recording, const Summary& summary) {
  constexpr std::size_t most_sites = 100;
  const auto with_totals = [](Json object, const Totals& totals) {
    object.update({{"calls", totals.calls}, {"seconds", seconds(totals.time)}, {"bytes", totals.bytes}});
    return object;
  };
  Json ranks = Json::array();
  for (std::size_t i = 0; i < recording.ranks.size(); ++i) {
    const Rank& rank = recording.ranks[i];
    Json functions = Json::object();
    for (const auto& function : summary.functions) {
      if (function.by_rank[i].calls != 0)
        functions[function.name] = with_totals(Json::object(), function.by_rank[i]);
    }
    ranks.push_back({{"rank", rank.number},
                     {"host", rank.host},
                     {"wall_seconds", seconds(rank.wall)},
                     {"mpi_seconds", seconds(summary.mpi_time[i])},
                     {"functions", functions}});
  }
  Json functions = Json::array();
  for (const auto& function : summary.functions) {
    functions.push_back(with_totals({{"name", function.name},
                                     {"imbalance", imbalance(times_of(function))},
                                     {"in_wall_time", function.in_wall_time}},
                                    function.total));
  }
  Json sites = Json::array();
  for (std::size_t i = 0; i < std::min(summary.sites.size(), most_sites); ++i) {
    const auto& [site, totals] = summary.sites[i];
    sites.push_back(with_totals(
        {{"function", recording.functions[site->function]}, {"called_from", site->name()}}, totals));
  }
  Json sizes = Json::array();
  for (const auto& [bucket, count] : summary.sizes) {
    sizes.push_back({{"least_bytes", bucket_range(bucket).first},
                     {"most_bytes", bucket_range(bucket).second},
                     {"messages", count}});
  }
  Json stops = Json::array();
  for (const Stop& stop : summary.stops) {
    stops.push_back({{"rank", stop.rank},
                     {"thread", stop.thread},
                     {"in_call", stop.in_call},
                     {"function", recording.functions[stop.site->function]},
                     {"called_from", stop.site->name()},
                     {"transfers", stop.transfers}});
  }
  Json waits = Json::array();
  for (std::size_t i = 0; i < std::min(summary.waits.size(), most_sites); ++i) {
    const Wait& wait = summary.waits[i];
    waits.push_back({{"kind", name_of(wait.kind)},
                     {"seconds", seconds(wait.time)},
                     {"count", wait.count},
                     {"function", recording.functions[wait.site->function]},
                     {"site", wait.site->name()},
                     {"ranks", main_ranks(wait.by_waiting_rank)},
                     {"caused_by", main_ranks(wait.by_late_rank)},
                     {"activity", activity_text(recording, wait.main_activity())},
                     {"longest",
                      {{"rank", wait.longest.rank},
                       {"start", seconds(wait.longest.start)},
                       {"end", seconds(wait.longest.end)}}}});
  }
  const Efficiency& efficiency = summary.efficiency;
  return {{"format", recording.version},
          {"kind", recording.kind},
          {"folder", recording.folder},
          {"program", recording.program},
          {"back_end", recording.back_end},
          {"size", recording.size},
          {"wall_seconds", seconds(summary.wall)},
          {"imbalance", imbalance(summary.mpi_time)},
          {"efficiency",
           {{"parallel", efficiency.parallel()},
            {"load_balance", efficiency.load_balance},
            {"communication", efficiency.communication}}},
          {"waits", waits},
          {"functions", functions},
          {"ranks", ranks},
          {"sites", sites},
          {"message_sizes", sizes},
          {"unfinished", stops},
          {"deadlock", summary.deadlock()},
          {"damage", recording.damage}};
}

void write_json(const Recording& recording, const Summary& summary, std::FILE* file) {
  std::string text = json_text(summary_json(recording, summary));
  text.pop_back();
  fmt::print(file, "{},\"sent\":[", text);
  const char* separator = "";
  for (const Rank& rank : recording.ranks) {
    for (const auto& [to, traffic] : rank.sent) {
      fmt::print(file, R"({}{{"from":{},"to":{},"messages":{},"bytes":{}}})", separator, rank.number, to,
                 traffic.messages, traffic.bytes);
      separator = ",";
    }
  }
  fmt::print(file, "]}}\n");
}

}  // namespace mpimux::report
