// Any bytes as one rank's files: its text up to the first NUL, and then its events.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "loader/failure.hpp"
#include "report/outputs.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  using namespace mpimux::report;
  std::filesystem::create_directories("run");
  const char* const end = std::find(data, data + size, '\0');
  std::ofstream("run/rank-0.trace").write(data, end - data);
  if (end != data + size) std::ofstream("run/rank-0.0.events").write(end + 1, data + size - end - 1);
  Recording recording("run");
  const Summary summary(recording);
  summary_text(recording, summary);
  write_html(recording, summary, "page.html");
  if (recording.is_trace()) write_perfetto(recording, summary, "trace.json");
  return 0;
} catch (const mpimux::loader::Failure&) {
  return 0;
}
