// Names a place in a program's code.
#pragma once

#include <cxxabi.h>

#include <cstdio>

#include "loader/elf.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux {

inline std::string line_name(const std::string& source, std::uintptr_t line) {
  return loader::name_in(source) + ":" + std::to_string(line);
}

// "solve(int) (app+0x12ab)", or with its `line` "solve(int) (app.cpp:42)". Without `symbols`, for a file that
// has since changed, just "app+0x12ab".
inline std::string site_name(const std::string& file, std::uintptr_t offset, bool symbols = true,
                             const std::string& line = {}) {
  char number[24];
  std::snprintf(number, sizeof number, "+0x%lx", offset);
  std::string place = !line.empty() ? line : (file.empty() ? "?" : loader::name_in(file)) + number;
  std::string function;
  try {
    // A return address may be the first byte of the next function.
    if (symbols) function = loader::Elf::open(file).function_at(offset - 1);
  } catch (const loader::Failure&) {
    return place;
  }
  if (char* plain = function.starts_with("_Z")
                        ? __cxxabiv1::__cxa_demangle(function.c_str(), nullptr, nullptr, nullptr)
                        : nullptr) {
    function = plain;
    std::free(plain);
  }
  return function.empty() ? place : function + " (" + place + ")";
}

}  // namespace mpimux
