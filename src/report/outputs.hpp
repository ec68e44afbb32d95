// The forms in which a run is shown. Those that take a path throw if they cannot write it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/summary.hpp"

namespace mpimux::report {

// Names come from the program, and must not steer the terminal.
std::string printable(const std::string& text);
// "rank 3", or "ranks 0-2, 7"; of many, the first few.
std::string ranks_text(std::vector<int> ranks);
// "computing between MPI_Send in f (app.c:3) and MPI_Wait in g (app.c:9)"
std::string activity_text(const Recording& recording, Activity activity);

std::string summary_text(const Recording& recording, const Summary& summary);

// Of a run under `check`.
std::string findings_text(const Recording& recording);
nlohmann::ordered_json findings_json(const Recording& recording);

// The "sent" member, which can have millions of entries, is left to `write_json`.
nlohmann::ordered_json summary_json(const Recording& recording, const Summary& summary);
void write_json(const Recording& recording, const Summary& summary, std::FILE* file);
// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const nlohmann::ordered_json& value);

enum class Page { report, comparison };
void write_page(const std::string& path, Page page, const nlohmann::ordered_json& data);

void write_html(Recording& recording, const Summary& summary, const std::string& path);
void write_perfetto(Recording& recording, const Summary& summary, const std::string& path);
void write_otf2(Recording& recording, const Summary& summary, const std::string& folder);

}  // namespace mpimux::report
