// Writes JUnit XML.
#include "cli/junit.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <pugixml.hpp>
#include <sstream>

namespace mpimux::cli {
namespace {

// The Char production of XML 1.0.
bool xml_allows(char32_t letter) {
  return letter < 0x20 ? letter == '\t' || letter == '\n' || letter == '\r'
                       : letter != 0xfffe && letter != 0xffff;
}

std::string xml_safe(const std::string& bytes) {
  std::string text;
  const auto escape = [&](char byte) { text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)); };
  for (auto at = bytes.begin(); at != bytes.end();) {
    for (const auto valid_end = utf8::find_invalid(at, bytes.end()); at != valid_end;) {
      const auto start = at;
      if (xml_allows(utf8::unchecked::next(at))) {
        text.append(start, at);
      } else {
        std::for_each(start, at, escape);
      }
    }
    if (at != bytes.end()) escape(*at++);
  }
  return text;
}

std::string both_ends_of(const std::string& text) {
  constexpr std::size_t half = 512 << 10;
  if (text.size() <= 2 * half) return text;
  return text.substr(0, half) + "\n[the middle is left out]\n" + text.substr(text.size() - half);
}

}  // namespace

std::string junit_text(const std::string& program, const std::vector<Run>& runs) {
  pugi::xml_document document;
  auto suite = document.append_child("testsuites").append_child("testsuite");
  int failures = 0;
  double seconds = 0;
  for (const Run& run : runs) {
    auto test = suite.append_child("testcase");
    test.append_attribute("classname") = xml_safe(program).c_str();
    test.append_attribute("name") = xml_safe(fmt::format("{} -n {}", run.back_end, run.ranks)).c_str();
    test.append_attribute("time") = fmt::format("{:.3f}", run.outcome.seconds).c_str();
    seconds += run.outcome.seconds;
    if (!run.passed()) {
      ++failures;
      auto failure = test.append_child("failure");
      const format::Finding* error = run.first_error();
      failure.append_attribute("message") = xml_safe(error == nullptr ? run.verdict() : error->text).c_str();
      if (error != nullptr) failure.append_attribute("type") = xml_safe(error->kind).c_str();
      const std::string details = run.outcome.passed() ? run.doubt : both_ends_of(run.findings_text());
      if (!details.empty()) failure.text() = xml_safe(details).c_str();
    }
    test.append_child("system-out").text() = xml_safe(both_ends_of(run.outcome.output)).c_str();
    test.append_child("system-err").text() = xml_safe(both_ends_of(run.outcome.errors)).c_str();
  }
  suite.append_attribute("name") = "mpimux matrix";
  suite.append_attribute("tests") = runs.size();
  suite.append_attribute("failures") = failures;
  suite.append_attribute("errors") = 0;
  suite.append_attribute("time") = fmt::format("{:.3f}", seconds).c_str();
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace mpimux::cli
