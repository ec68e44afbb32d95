// Writes the default cluster, or checks the user's file.
#include "simulate/platform.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::simulate {
namespace {

using loader::Failure;

// The number at its start, and the rest.
std::pair<double, std::string> split_number(const std::string& given) {
  const std::string text = loader::clean(given);
  double number = -1;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  return {number, loader::clean(end)};
}

double seconds_in(const std::string& text) {
  static const std::map<std::string, double> units{
      {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}};
  const auto [number, unit] = split_number(text);
  const auto found = units.find(loader::lower_case(unit));
  if (found == units.end() || !(number >= 0 && number < 1e15))
    throw Failure("--latency takes a time such as 2us or 0.5ms, not \"", text, "\".");
  return number * found->second;
}

// Only the letter case tells bytes from bits.
double bytes_a_second_in(const std::string& text) {
  auto [number, unit] = split_number(text);
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(loader::lower_case(unit)[0]) + 1;
  for (std::size_t i = 0; i < power; ++i) number *= 1000;
  unit.erase(0, power == 0 ? 0 : 1);
  const std::string lower = loader::lower_case(unit);
  if ((lower != "bps" && lower != "b/s" && lower != "bit/s") || !(number >= 8 && number < 1e18))
    throw Failure("--bandwidth takes a rate such as 10Gbps (bits) or 1.25GBps (bytes), not \"", text, "\".");
  return unit[0] == 'B' && lower != "bit/s" ? number : number / 8;
}

// It goes with the process, however that ends.
std::string file_in_memory(const std::string& text) {
  const int descriptor = memfd_create("mpimux-platform", MFD_CLOEXEC);
  if (descriptor < 0 || write(descriptor, text.data(), text.size()) != std::ssize(text))
    throw Failure("cannot make the platform: ", std::strerror(errno), ".");
  return fmt::format("/proc/self/fd/{}", descriptor);
}

}  // namespace

Platform::Platform(const PlatformOptions& options, int ranks) : file(loader::clean(options.file)) {
  if (!file.empty()) {
    if (!options.latency.empty() || !options.bandwidth.empty())
      throw Failure(
          "--latency and --bandwidth change the default cluster. With --platform, change that file.");
    if (!loader::exists(file) || loader::is_folder(file))
      throw Failure("there is no file \"", file, "\" (from --platform).");
    settings = {"--cfg=network/model:SMPI"};
    description = "the platform " + file + ", where a host of 1Gf computes as this machine does";
    return;
  }
  const double latency = seconds_in(options.latency.empty() ? "1us" : options.latency);
  const double bandwidth = bytes_a_second_in(options.bandwidth.empty() ? "100Gbps" : options.bandwidth);
  // A message crosses two links. SimGrid's parser wants this document type, and fetches nothing.
  file = file_in_memory(fmt::format(R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node-" suffix="" radical="0-{}" speed="1Gf" bw="{}Bps" lat="{}s"
           sharing_policy="SPLITDUPLEX" loopback_bw="20GBps" loopback_lat="0s"/>
</platform>
)",
                                    ranks - 1, bandwidth, latency / 2));
  std::string hosts;
  for (int rank = 0; rank < ranks; ++rank) hosts += fmt::format("node-{}\n", rank);
  // SimGrid's own model corrects both figures by what was measured on an Ethernet with TCP.
  settings = {"--cfg=smpi/hostfile:" + file_in_memory(hosts), "--cfg=network/model:CM02",
              "--cfg=network/crosstraffic:no", "--cfg=network/TCP-gamma:1e18"};
  description = fmt::format("hosts like this machine, one for each, on a switch with {:g} us and {:g} Gbit/s",
                            latency * 1e6, bandwidth * 8e-9);
}

}  // namespace mpimux::simulate
