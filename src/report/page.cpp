// Puts a page together from the files in page/ and its data.
#include <fmt/compile.h>

#include <nlohmann/json.hpp>

#include "report/output_file.hpp"
#include "report/outputs.hpp"

namespace mpimux::report {
namespace {

#include "pages.inc"

}  // namespace

void write_page(const std::string& path, Page page, const nlohmann::ordered_json& data) {
  OutputFile file(path);
  file.print(FMT_COMPILE("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                         "<meta name=\"viewport\" content=\"width=device-width, "
                         "initial-scale=1\">\n<title>mpimux</title>\n<style>\n{}</style>\n{}"),
             style, page == Page::report ? report_body : comparison_body);
  file.add(R"(<script type="application/json" id="data">)");
  // Without a "<", no name can end the element.
  for (const char letter : json_text(data))
    file.add(letter == '<' ? "\\u003c" : std::string_view(&letter, 1));
  file.print(FMT_COMPILE("</script>\n<script>\n'use strict';\n{}</script>\n</html>\n"),
             page == Page::report ? report_script : comparison_script);
  file.flush();
}

}  // namespace mpimux::report
