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

// Perfetto takes a thread's id to be unique among all processes, and 0 to be the kernel's.
struct Track {
  int process, thread;
};

class Writer {
 public:
  Writer(const Recording& recording, const std::string& path) : file(path) {
    for (const auto& name : recording.functions) functions_.push_back(json_text(name));
    for (const Comm& comm : recording.comms) comms_.push_back(json_text(comm.name));
  }

  void write(const Call& call, Track track, Nanoseconds end_of_run) {
    const Nanoseconds end = call.finished ? call.end : end_of_run;
    file.print(FMT_COMPILE(",\n{{\"ph\":\"X\",\"name\":{},\"pid\":{},\"tid\":{}"),
               functions_[call.site->function], track.process, track.thread);
    add_time("ts", call.start);
    add_time("dur", end - call.start);
    add_arguments(call);
    for (const Transfer& transfer : call.transfers) {
      const bool sends = transfer.type == Type::send;
      if (!call.finished || transfer.number == 0 || !transfer.counts() ||
          (!sends && transfer.type != Type::receive))
        continue;
      file.print(
          FMT_COMPILE(",\n{{\"ph\":{},\"name\":\"message\",\"cat\":\"mpi\",\"id\":{},\"pid\":{},\"tid\":{}"),
          sends ? "\"s\"" : R"("f","bp":"e")", transfer.number, track.process, track.thread);
      add_time("ts", sends ? call.start : std::max(call.start, end - 1));
      file.add("}");
    }
    for (const Call& inner : call.nested) write(inner, track, end_of_run);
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
    if (!call.tallies.empty())
      return file.print(FMT_COMPILE(",\"args\":{{\"fruitless polls\":{}}}}}"), call.count());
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
  int last_thread = recording.size;
  for (const Rank& rank : recording.ranks) {
    if (&rank != recording.ranks.data()) writer.file.add(",\n");
    writer.file.add(json_text({{"ph", "M"},
                               {"name", "process_name"},
                               {"pid", rank.number + 1},
                               {"args", {{"name", fmt::format("rank {} on {}", rank.number, rank.host)}}}}));
    replay(recording, rank, [&](const Call& call) {
      writer.write(call, {rank.number + 1, call.thread == 0 ? rank.number + 1 : last_thread + call.thread},
                   summary.span);
      progress.step();
    });
    last_thread += static_cast<int>(rank.event_files.size());
  }
  writer.file.add("\n]}\n");
  writer.file.flush();
}

}  // namespace mpimux::report
