// Respells host files.
#include "cli/hosts.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::cli {
namespace {

using loader::Failure;

bool is_count(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

// "a : 4" and "slots = 4" mean "a:4" and "slots=4".
std::string tighten(const std::string& line) {
  std::istringstream words(line.substr(0, line.find('#')));
  std::string tight;
  for (std::string word; words >> word;) {
    const bool joined =
        tight.empty() || tight.back() == '=' || tight.back() == ':' || word[0] == '=' || word[0] == ':';
    tight += (joined ? "" : " ") + word;
  }
  return tight;
}

std::string respell_line(const std::string& line, bool for_open_mpi) {
  std::istringstream words(tighten(line));
  std::string host;
  if (!(words >> host)) return {};
  std::string slots;
  std::string rest;
  // More than one colon makes an IPv6 address.
  if (const auto colon = host.find(':'); colon != std::string::npos && colon == host.rfind(':')) {
    slots = host.substr(colon + 1);
    host.erase(colon);
    if (!is_count(slots)) throw Failure("\"", slots, "\" is not a number of slots");
  }
  for (std::string word; words >> word;) {
    const auto equals = word.find('=');
    if (equals == std::string::npos)
      throw Failure("\"", word, "\" follows the host; write one host a line, as host:4 or host slots=4");
    const std::string key = loader::lower_case(word.substr(0, equals));
    const bool hydra_only = key == "ifhn" || key == "binding";
    if (key == "slots" || key == "cpu" || key == "count") {
      slots = word.substr(equals + 1);
      if (!is_count(slots)) throw Failure("\"", slots, "\" is not a number of slots");
    } else if (for_open_mpi ? !hydra_only : hydra_only || key == "user") {
      rest += " " + key + word.substr(equals);
    }
  }
  return host + (slots.empty() ? "" : (for_open_mpi ? " slots=" : ":") + slots) + rest + "\n";
}

}  // namespace

std::string respell_host_file(const std::string& text, const std::string& path, bool for_open_mpi) {
  if (text.find('\0') != std::string::npos)
    throw Failure("the host file ", path, " is not plain text. Save it as ASCII or UTF-8.");
  std::string plain = text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
  if (plain.find('\n') == std::string::npos) std::replace(plain.begin(), plain.end(), '\r', '\n');
  std::istringstream lines(plain);
  std::string respelled;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    try {
      respelled += respell_line(line, for_open_mpi);
    } catch (const Failure& failure) {
      throw Failure(fmt::format("in the host file {}, line {}: {}.", path, number, failure.what()));
    }
  }
  if (respelled.empty()) throw Failure("the host file ", path, " names no host.");
  return respelled;
}

std::string host_file_for(const std::string& path, bool for_open_mpi) {
  const std::ifstream file(path);
  if (!file) throw Failure("cannot read the host file ", path, ": ", std::strerror(errno), ".");
  std::ostringstream text;
  text << file.rdbuf();
  const std::string respelled = respell_host_file(text.str(), path, for_open_mpi);
  const int descriptor = memfd_create("hosts", 0);
  if (descriptor < 0 ||
      write(descriptor, respelled.data(), respelled.size()) != static_cast<ssize_t>(respelled.size())) {
    throw Failure("cannot copy the host file ", path, ": ", std::strerror(errno), ".");
  }
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

}  // namespace mpimux::cli
