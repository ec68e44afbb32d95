// Writes Chrome trace JSON, which Perfetto opens.
#include <fmt/compile.h>

#include <nlohmann/json.hpp>

#include "report/output_file.hpp"
#include "report/outputs.hpp"
#include "report/progress.hpp"
#include "report/replay.hpp"

namespace mpimux::report {
namespace {

using format::Type;
using Stage = Transfer::Stage;

std::uint64_t mix(std::uint64_t state, std::uint64_t value) {
  state = (state ^ value) * 0x9e3779b97f4a7c15;
  return state ^ state >> 29;
}

// MPI keeps messages with one sender, receiver, communicator and tag in order. So both ends reach the
// same number for a message by counting, and neither needs the other's events.
class Arrows {
 public:
  explicit Arrows(int rank) : rank_(rank) {}

  // The arrow that starts or ends at this stage of the transfer, or 0.
  std::uint64_t number(const Transfer& transfer) {
    if (transfer.comm == nullptr || (transfer.type != Type::send && transfer.type != Type::receive)) return 0;
    const bool known = transfer.peer >= 0 && transfer.tag >= 0;
    if (transfer.type == Type::send) return known && transfer.counts() ? next(transfer) : 0;
    // Receives match in the order of posting, not of completion.
    if (transfer.stage == Stage::posted) {
      if (known) posted_[transfer.request] = next(transfer);
      return 0;
    }
    const auto early = posted_.extract(transfer.request);
    if (transfer.stage != Stage::cancelled)
      return !early.empty() ? early.mapped() : known ? next(transfer) : 0;
    if (!early.empty()) --counts_[channel(transfer) + 1];
    return 0;
  }

 private:
  [[nodiscard]] std::uint64_t channel(const Transfer& transfer) const {
    const bool sends = transfer.type == Type::send;
    return mix(
        mix(mix(mix(1, sends ? rank_ : transfer.peer), sends ? transfer.peer : rank_), transfer.comm->index),
        transfer.tag);
  }
  // Below 2^53, which a JSON number holds exactly.
  std::uint64_t next(const Transfer& transfer) {
    const std::uint64_t key = channel(transfer);
    return mix(key, ++counts_[key + (transfer.type == Type::send ? 0 : 1)]) >> 11 | 1;
  }

  int rank_;
  std::unordered_map<std::uint64_t, std::uint64_t> counts_, posted_;
};

class Writer {
 public:
  Writer(const Recording& recording, const std::string& path) : file(path) {
    for (const auto& name : recording.functions) functions_.push_back(json_text(name));
    for (const Comm& comm : recording.comms) comms_.push_back(json_text(comm.name));
  }

  void write(const Call& call, int rank, Nanoseconds end_of_run, Arrows& arrows) {
    const Nanoseconds end = call.finished ? call.end : end_of_run;
    file.print(FMT_COMPILE(",\n{{\"ph\":\"X\",\"name\":{},\"pid\":{},\"tid\":{}"),
               functions_[call.site->function], rank, call.thread);
    add_time("ts", call.start);
    add_time("dur", end - call.start);
    add_arguments(call);
    for (const Transfer& transfer : call.transfers) {
      const std::uint64_t arrow = call.finished ? arrows.number(transfer) : 0;
      if (arrow == 0) continue;
      const bool sends = transfer.type == Type::send;
      file.print(
          FMT_COMPILE(",\n{{\"ph\":{},\"name\":\"message\",\"cat\":\"mpi\",\"id\":{},\"pid\":{},\"tid\":{}"),
          sends ? "\"s\"" : R"("f","bp":"e")", arrow, rank, call.thread);
      add_time("ts", sends ? call.start : std::max(call.start, end - 1));
      file.add("}");
    }
    for (const Call& inner : call.nested) write(inner, rank, end_of_run, arrows);
  }

  OutputFile file;

 private:
  // In microseconds.
  void add_time(std::string_view key, Nanoseconds time) {
    const std::array<char, 3> digits{static_cast<char>('0' + time / 100 % 10),
                                     static_cast<char>('0' + time / 10 % 10),
                                     static_cast<char>('0' + time % 10)};
    file.print(FMT_COMPILE(",\"{}\":{}.{}"), key, time / 1000, std::string_view(digits.data(), 3));
  }

  void add_arguments(const Call& call) {
    if (!call.finished || call.error != 0)
      return file.print(FMT_COMPILE(",\"args\":{{\"{}\":{}}}}}"), call.finished ? "error" : "unfinished",
                        call.finished ? call.error : 1);
    if (call.transfers.empty()) return file.add("}");
    file.add(call.transfers.size() == 1 ? ",\"args\":" : R"(,"args":{"transfers":[)");
    for (const Transfer& transfer : call.transfers) {
      file.print(FMT_COMPILE("{}{{\"bytes\":{}"), &transfer == call.transfers.data() ? "" : ",",
                 transfer.bytes);
      if (transfer.peer >= 0) file.print(FMT_COMPILE(",\"peer\":{}"), transfer.peer);
      if (transfer.tag >= 0) file.print(FMT_COMPILE(",\"tag\":{}"), transfer.tag);
      if (transfer.comm != nullptr) file.print(FMT_COMPILE(",\"comm\":{}"), comms_[transfer.comm->index]);
      file.add("}");
    }
    file.add(call.transfers.size() == 1 ? "}" : "]}}");
  }

  std::vector<std::string> functions_, comms_;
};

}  // namespace

void write_perfetto(Recording& recording, const Summary& summary, const std::string& path) {
  Writer writer(recording, path);
  Progress progress("writing " + path, summary.outer_calls);
  writer.file.add("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
  for (const Rank& rank : recording.ranks) {
    if (&rank != recording.ranks.data()) writer.file.add(",\n");
    writer.file.add(json_text({{"ph", "M"},
                               {"name", "process_name"},
                               {"pid", rank.number},
                               {"args", {{"name", fmt::format("rank {} on {}", rank.number, rank.host)}}}}));
    Arrows arrows(rank.number);
    replay(recording, rank, [&](const Call& call) {
      writer.write(call, rank.number, summary.span, arrows);
      progress.step();
    });
  }
  writer.file.add("\n]}\n");
  writer.file.flush();
}

}  // namespace mpimux::report
