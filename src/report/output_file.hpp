// A file that is written in large pieces, and whose every failure is reported.
#pragma once

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "loader/failure.hpp"

namespace mpimux::report {

class OutputFile {
 public:
  explicit OutputFile(const std::string& path) : path_(path), file_(path, std::ios::binary) { check(); }

  template <class Format, class... Values>
  void print(const Format& format, const Values&... values) {
    fmt::format_to(fmt::appender(buffer_), format, values...);
    if (buffer_.size() > 1 << 20) flush();
  }
  void add(std::string_view text) { buffer_.append(text); }

  void flush() {
    file_.write(buffer_.data(), static_cast<std::streamsize>(buffer_.size())).flush();
    buffer_.clear();
    check();
  }

 private:
  void check() {
    if (!file_) throw loader::Failure("cannot write ", path_, ": ", std::strerror(errno), ".");
  }

  std::string path_;
  std::ofstream file_;
  fmt::memory_buffer buffer_;
};

}  // namespace mpimux::report
