// The report's page, driven in Chromium.
#include <unistd.h>

#include "recorded.hpp"

namespace {

json seen_on_page(const std::string& folder, const Words& options = {}) {
  succeed({mpimux_command(), "report", folder, "--html", "page.html"});
  const std::string dump = succeed(
      Words{"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--allow-file-access-from-files", "--user-data-dir=browser", "--dump-dom",
            "file://" + source("tests/programs/drive_page.html") + "#" + fs::absolute("page.html").string()} +
      options + (geteuid() == 0 ? Words{"--no-sandbox"} : Words{}));
  const std::string opening = "<pre id=\"seen\">";
  const std::size_t start = dump.find(opening) + opening.size();
  return json::parse(dump.substr(start, dump.find("</pre>") - start));
}

}  // namespace

TEST_SUITE_BEGIN("page");

TEST_CASE("it gives exact pairs, counts each message once, and keeps a run's text as text") {
  for (const std::string kind : {"profile", "trace"}) {
    const json seen = seen_on_page(record(openmpi(), {kind}, {traffic(), "known"}));
    CHECK(seen["title"] == "traffic on 2 ranks");
    CHECK(seen["injected"] == false);
    CHECK(seen["has_timeline"] == (kind == "trace"));
    CHECK(seen["pairs"] ==
          json{{"from", "to", "messages", "bytes"}, {"0", "1", "12", "904"}, {"1", "0", "8", "313"}});
    CHECK(seen["figures"]["sent in messages"] == "1.19 KiB");
    CHECK(seen["width_in_400"] <= 400);
    CHECK(seen["background"] == "rgb(245, 246, 248)");
  }
}

TEST_CASE("a wait leads to its call, also in dark mode") {
  const json seen = seen_on_page(record(mpich(), {"trace"}, {planted_waits(), "300"}),
                                 {"--blink-settings=preferredColorScheme=0"});
  CHECK(seen["background"] == "rgb(20, 24, 31)");
  CHECK(seen["figures"].contains("parallel efficiency"));
  CHECK_HAS(seen["first_wait"], "for the last to arrive in MPI_Barrier");
  CHECK_HAS(seen["linked_call"], "rank 0: MPI_Barrier");
}

TEST_CASE("in a long trace that hangs, each call has its details and the last is drawn to the end") {
  const json seen = seen_on_page(record(
      mpich(), {"trace"}, {compile("demanding.c", "demanding", {"-g", "-pthread"}), "flood hang"}, false));
  for (const char* way : {"zoomed_tips", "by_keys"}) {
    for (const char* part :
         {"rank 1: MPI_Send", "24 bytes", "to rank 1, tag 1", "called from flood (demanding.c:"})
      CHECK_HAS(seen[way], part);
  }
  CHECK(seen["tips_at_rest"] > 1);
  CHECK(occurrences(seen["stops"][1][3], "receive from rank 1") == 7);
  CHECK_HAS(seen["tip_at_end"], "rank 0: MPI_Waitall\n");
  CHECK_HAS(seen["tip_at_end"], "never returned");
  CHECK(seen["colour_at_end"] == "MPI_Waitall");
}

TEST_SUITE_END();
