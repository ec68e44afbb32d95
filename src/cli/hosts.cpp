// Respells host files.
#include "cli/hosts.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <sstream>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::cli {
namespace {

using loader::Failure;

struct Host {
  std::string name;
  std::optional<long> slots;
  std::string rest;  // further settings that the launcher knows, each after a space
};

long slots_in(const std::string& text) {
  if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != std::string::npos)
    throw Failure("\"", text, "\" is not a number of slots");
  return std::stol(text);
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

// Its name is empty for a blank line.
Host read_line(const std::string& line, Dialect dialect) {
  std::istringstream words(tighten(line));
  Host host;
  words >> host.name;
  // More than one colon makes an IPv6 address.
  if (const auto colon = host.name.find(':'); colon != std::string::npos && colon == host.name.rfind(':')) {
    host.slots = slots_in(host.name.substr(colon + 1));
    host.name.erase(colon);
  }
  for (std::string word; words >> word;) {
    const auto equals = word.find('=');
    if (equals == std::string::npos)
      throw Failure("\"", word, "\" follows the host; write one host a line, as host:4 or host slots=4");
    const std::string key = loader::lower_case(word.substr(0, equals));
    const bool hydra_only = key == "ifhn" || key == "binding";
    if (key == "slots" || key == "cpu" || key == "count") {
      host.slots = slots_in(word.substr(equals + 1));
    } else if (dialect == Dialect::open_mpi ? !hydra_only : hydra_only || key == "user") {
      host.rest += " " + key + word.substr(equals);
    }
  }
  return host;
}

std::vector<Host> read_hosts(const std::string& text, const std::string& origin, Dialect dialect) {
  if (text.find('\0') != std::string::npos)
    throw Failure(origin, " is not plain text. Save it as ASCII or UTF-8.");
  std::vector<Host> hosts;
  int number = 0;
  for (const std::string_view line : loader::lines_of(text)) {
    ++number;
    try {
      if (Host host = read_line(std::string(line), dialect); !host.name.empty())
        hosts.push_back(std::move(host));
    } catch (const Failure& failure) {
      throw Failure(fmt::format("in {}, line {}: {}.", origin, number, failure.what()));
    }
  }
  if (hosts.empty()) throw Failure(origin, " names no host.");
  return hosts;
}

// Open MPI refuses a second count for a host.
std::vector<Host> with_slots_added_up(const std::vector<Host>& hosts) {
  std::vector<Host> merged;
  std::map<std::string, std::size_t> places;
  for (const Host& host : hosts) {
    const auto [place, is_new] = places.try_emplace(host.name, merged.size());
    if (is_new) {
      merged.push_back(host);
    } else {
      auto& slots = merged[place->second].slots;
      slots = slots.value_or(1) + host.slots.value_or(1);
    }
  }
  return merged;
}

std::string unnamed_file_with(const std::string& text) {
  const int descriptor = memfd_create("hosts", 0);
  if (descriptor < 0 || write(descriptor, text.data(), text.size()) != static_cast<ssize_t>(text.size()))
    throw Failure("cannot copy the hosts for the launcher: ", std::strerror(errno), ".");
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

Words option_for(const std::vector<Host>& hosts, Dialect dialect) {
  const bool for_open_mpi = dialect == Dialect::open_mpi;
  std::string text;
  bool has_slots = false;
  for (const Host& host : for_open_mpi ? with_slots_added_up(hosts) : hosts) {
    has_slots |= host.slots.has_value();
    text += host.name + (host.slots ? fmt::format("{}{}", for_open_mpi ? " slots=" : ":", *host.slots) : "") +
            host.rest + "\n";
  }
  // Intel's launcher reads slots from a machine file only.
  const char* option = for_open_mpi                             ? "--hostfile"
                       : dialect == Dialect::intel && has_slots ? "-machinefile"
                                                                : "-f";
  return {option, unnamed_file_with(text)};
}

}  // namespace

Words host_list_option(const std::string& hosts, Dialect dialect) {
  if (dialect != Dialect::intel || hosts.find(':') == std::string::npos)
    return {dialect == Dialect::open_mpi ? "--host" : "-hosts", hosts};
  std::string lines = hosts;
  std::replace(lines.begin(), lines.end(), ',', '\n');
  return option_for(read_hosts(lines, "the list of -host", dialect), dialect);
}

Words host_file_option(const std::string& path, Dialect dialect) {
  const auto text = loader::read_text(path, 64 << 20);
  if (!text) throw Failure("cannot read the host file ", path, ": ", std::strerror(errno), ".");
  return option_for(read_hosts(*text, "the host file " + path, dialect), dialect);
}

}  // namespace mpimux::cli
