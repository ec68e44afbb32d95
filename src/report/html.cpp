// Writes the self-contained page. Its size is bounded, however large the run.
#include <nlohmann/json.hpp>

#include "report/output_file.hpp"
#include "report/outputs.hpp"
#include "report/progress.hpp"
#include "report/replay.hpp"

namespace mpimux::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view page_html =
#include "page.html.inc"
    ;
constexpr std::string_view page_script =
#include "page.js.inc"
    ;

constexpr std::uint64_t most_spans = 400'000;
constexpr std::uint64_t most_described_calls = 50'000;
constexpr std::size_t most_cells = 100'000;

// Squares of `block` ranks, as flat quadruples: row, column, messages, bytes.
Json matrix_of(const Recording& recording) {
  std::size_t pairs = 0;
  for (const Rank& rank : recording.ranks) pairs += rank.sent.size();
  const int block = pairs <= most_cells ? 1 : (recording.size + 255) / 256;
  std::map<std::pair<int, int>, Traffic> cells;
  for (const Rank& rank : recording.ranks) {
    for (const auto& [to, traffic] : rank.sent) {
      Traffic& cell = cells[{rank.number / block, to / block}];
      cell = {cell.messages + traffic.messages, cell.bytes + traffic.bytes};
    }
  }
  std::vector<std::uint64_t> flat;
  for (const auto& [place, cell] : cells)
    flat.insert(flat.end(), {static_cast<std::uint64_t>(place.first),
                             static_cast<std::uint64_t>(place.second), cell.messages, cell.bytes});
  return {{"block", block}, {"cells", flat}};
}

// One thread's row. Calls shorter than `grain` that follow each other within it become one span, under
// the function that took most of it.
class Lane {
 public:
  explicit Lane(Nanoseconds grain) : grain_(grain) {}

  void add(const Call& call, Nanoseconds end, bool described) {
    if (count_ > 0 && end - start_ >= grain_) close();
    if (count_++ == 0) start_ = call.start;
    end_ = end;
    times_[call.site->function] += end - call.start;
    if (!described) return;
    std::string text = call.finished ? "" : "never returned\n";
    for (std::size_t i = 0; i < std::min<std::size_t>(call.transfers.size(), 4); ++i) {
      const Transfer& transfer = call.transfers[i];
      const bool sized = transfer.counts() && (transfer.type == format::Type::receive ||
                                               transfer.type == format::Type::collective);
      text += transfer.text() + (sized ? fmt::format(", {} bytes\n", transfer.bytes) : "\n");
    }
    notes.push_back(text);
  }

  void close() {
    if (count_ == 0) return;
    const auto most =
        std::max_element(times_.begin(), times_.end(), [](auto& a, auto& b) { return a.second < b.second; });
    Nanoseconds busy = 0;
    for (const auto& [function, time] : times_) busy += time;
    spans.insert(spans.end(), {start_ - previous_end_, end_ - start_, most->first, count_,
                               end_ == start_ ? 100 : 100 * busy / (end_ - start_)});
    previous_end_ = end_;
    times_.clear();
    count_ = 0;
  }

  std::vector<std::int64_t>
      spans;  // the gap before, the length, the function, the calls, the percentage in MPI
  std::vector<std::string> notes;

 private:
  Nanoseconds grain_, start_ = 0, end_ = 0, previous_end_ = 0;
  std::int64_t count_ = 0;
  std::map<int, Nanoseconds> times_;
};

Json timeline_of(Recording& recording, const Summary& summary, const std::string& task) {
  Progress progress(task, summary.outer_calls);
  std::uint64_t lane_count = 0;
  for (const auto& threads : summary.calls_by_thread) lane_count += threads.size();
  const std::uint64_t spans_each =
      std::max<std::uint64_t>(most_spans / std::max<std::uint64_t>(lane_count, 1), 16);
  Json lanes = Json::array();
  bool merged = false;
  for (std::size_t i = 0; i < recording.ranks.size(); ++i) {
    const Rank& rank = recording.ranks[i];
    std::vector<Lane> threads;
    for (const std::uint64_t calls : summary.calls_by_thread[i]) {
      const bool exact = calls <= spans_each || summary.outer_calls <= most_spans;
      threads.emplace_back(exact ? 0 : summary.span / static_cast<Nanoseconds>(spans_each) + 1);
      merged |= !exact;
    }
    replay(recording, rank, [&](const Call& call) {
      threads[call.thread].add(call, call.finished ? call.end : summary.span,
                               summary.outer_calls <= most_described_calls);
      progress.step();
    });
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      threads[thread].close();
      const auto label =
          thread == 0 ? fmt::to_string(rank.number) : fmt::format("{}.{}", rank.number, thread);
      lanes.push_back({{"label", label}, {"spans", threads[thread].spans}, {"notes", threads[thread].notes}});
    }
  }
  return {{"span", summary.span},
          {"merged", merged},
          {"functions", recording.functions},
          {"lanes", std::move(lanes)}};
}

}  // namespace

void write_html(Recording& recording, const Summary& summary, const std::string& path) {
  OutputFile file(path);
  Json data = summary_json(recording, summary);
  data["matrix"] = matrix_of(recording);
  data["timeline"] = recording.is_trace() ? timeline_of(recording, summary, "writing " + path) : Json();
  file.add(page_html);
  file.add(R"(<script type="application/json" id="data">)");
  // Without a "<", no name can end the element.
  for (const char letter : json_text(data))
    file.add(letter == '<' ? "\\u003c" : std::string_view(&letter, 1));
  file.add("</script>\n<script>\n");
  file.add(page_script);
  file.add("</script>\n</html>\n");
  file.flush();
}

}  // namespace mpimux::report
