// Writes the self-contained page. Its size is bounded, however large the run.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/outputs.hpp"
#include "report/progress.hpp"
#include "report/replay.hpp"

namespace mpimux::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uint64_t most_spans = 400'000;
constexpr std::size_t most_cells = 100'000;
constexpr std::size_t most_pairs = 200;

// Squares of `block` ranks, as flat quadruples: row, column, messages, bytes.
Json matrix_of(const Recording& recording) {
  std::size_t pairs = 0;
  for (const Rank& rank : recording.ranks) pairs += rank.sent.size();
  const int block = pairs <= most_cells ? 1 : (recording.size + 255) / 256;
  std::map<std::pair<int, int>, Traffic> cells;
  for (const Rank& rank : recording.ranks) {
    for (const auto& [to, traffic] : rank.sent) cells[{rank.number / block, to / block}] += traffic;
  }
  std::vector<std::uint64_t> flat;
  for (const auto& [place, cell] : cells)
    flat.insert(flat.end(), {static_cast<std::uint64_t>(place.first),
                             static_cast<std::uint64_t>(place.second), cell.messages, cell.bytes});
  return {{"block", block}, {"cells", flat}};
}

// What a call moved, in words. Equal texts are stored once.
class Notes {
 public:
  std::int64_t number_for(const Call& call) {
    constexpr std::size_t most_transfers = 4;
    std::string text = call.finished ? "" : "never returned\n";
    if (!call.tallies.empty()) text += fmt::format("{} polls that found nothing\n", call.count());
    for (std::size_t i = 0; i < std::min(call.transfers.size(), most_transfers); ++i) {
      const Transfer& transfer = call.transfers[i];
      const bool is_sized = call.finished && (transfer.type == format::Type::receive ||
                                              transfer.type == format::Type::collective);
      text += transfer.text() +
              (is_sized ? fmt::format(", {}{} bytes\n", transfer.counts() ? "" : "up to ", transfer.bytes)
                        : "\n");
    }
    if (call.transfers.size() > most_transfers)
      text += fmt::format("and {} more\n", call.transfers.size() - most_transfers);
    const auto [entry, is_new] = numbers_.try_emplace(std::move(text), std::ssize(texts));
    if (is_new) texts.push_back(entry->first);
    return entry->second;
  }

  std::vector<std::string> texts;

 private:
  std::unordered_map<std::string, std::int64_t> numbers_;
};

// One thread's row. Calls shorter than `grain` that follow each other within it become one span, under the
// longest call of the function that took most of it.
class Lane {
 public:
  Lane(Nanoseconds grain, Notes& notes) : grain_(grain), notes_(notes) {}

  void add(const Call& call, Nanoseconds end) {
    if (count_ > 0 && end - start_ >= grain_) close();
    if (count_++ == 0) start_ = call.start;
    end_ = end;
    Share& share = by_function_[call.site->function];
    const Nanoseconds busy = call.finished ? call.busy : end - call.start;
    if (share.longest.site == nullptr || busy > share.longest.busy) share.longest = call;
    share.time += busy;
  }

  void close() {
    if (count_ == 0) return;
    const Call& shown = std::ranges::max_element(by_function_, {}, [](const auto& each) {
                          return each.second.time;
                        })->second.longest;
    Nanoseconds busy = 0;
    for (const auto& [function, share] : by_function_) busy += share.time;
    spans.insert(spans.end(), {start_ - previous_end_, end_ - start_, shown.site->index, count_,
                               end_ == start_ ? 100
                                              : static_cast<std::int64_t>(100.0 * static_cast<double>(busy) /
                                                                          static_cast<double>(end_ - start_)),
                               notes_.number_for(shown)});
    previous_end_ = end_;
    by_function_.clear();
    count_ = 0;
  }

  // For each: the gap before, the length, the site, the calls, the percentage in MPI, the note.
  std::vector<std::int64_t> spans;

 private:
  struct Share {
    Nanoseconds time = 0;
    Call longest;
  };

  Nanoseconds grain_, start_ = 0, end_ = 0, previous_end_ = 0;
  Notes& notes_;
  std::int64_t count_ = 0;
  std::map<int, Share> by_function_;
};

Json timeline_of(Recording& recording, const Summary& summary, const std::string& task) {
  Progress progress(task, summary.outer_calls);
  std::uint64_t lane_count = 0;
  for (const auto& threads : summary.calls_by_thread) lane_count += threads.size();
  const std::uint64_t spans_each =
      std::max<std::uint64_t>(most_spans / std::max<std::uint64_t>(lane_count, 1), 16);
  // Nothing tells when a job that hung was ended. Its last calls get a tenth more, to be seen.
  const Nanoseconds span = summary.span + (summary.stops.empty() ? 0 : summary.span / 10 + 1);
  Notes notes;
  Json lanes = Json::array();
  bool merged = false;
  for (std::size_t i = 0; i < recording.ranks.size(); ++i) {
    const Rank& rank = recording.ranks[i];
    std::vector<Lane> threads;
    for (const std::uint64_t calls : summary.calls_by_thread[i]) {
      const bool exact = calls <= spans_each || summary.outer_calls <= most_spans;
      threads.emplace_back(exact ? 0 : summary.span / static_cast<Nanoseconds>(spans_each) + 1, notes);
      merged |= !exact;
    }
    replay(recording, rank, [&](const Call& call) {
      threads[call.thread].add(call, call.finished ? call.end : span);
      progress.step();
    });
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      threads[thread].close();
      const auto label =
          thread == 0 ? fmt::to_string(rank.number) : fmt::format("{}.{}", rank.number, thread);
      lanes.push_back({{"label", label}, {"spans", threads[thread].spans}});
    }
  }
  Json sites = Json::array();
  for (const Site& site : recording.sites) sites.push_back({recording.functions[site.function], site.name()});
  return {{"span", span},
          {"merged", merged},
          {"sites", sites},
          {"notes", notes.texts},
          {"lanes", std::move(lanes)}};
}

}  // namespace

void write_html(Recording& recording, const Summary& summary, const std::string& path) {
  Json data = summary_json(recording, summary);
  data["matrix"] = matrix_of(recording);
  data["pairs"] = Json::array();
  for (const auto& [from, to, traffic] : busiest_pairs(recording, most_pairs))
    data["pairs"].push_back({from, to, traffic.messages, traffic.bytes});
  for (std::size_t i = 0; i < data["waits"].size(); ++i) {
    data["waits"][i]["ranks"] = ranks_text(main_ranks(summary.waits[i].by_waiting_rank));
    data["waits"][i]["caused_by"] = ranks_text(main_ranks(summary.waits[i].by_late_rank));
  }
  data["timeline"] = recording.is_trace() ? timeline_of(recording, summary, "writing " + path) : Json();
  write_page(path, Page::report, data);
}

}  // namespace mpimux::report
