// Finds a run's files and reads the text ones.
#include "report/recording.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "loader/failure.hpp"
#include "report/source_lines.hpp"
#include "wrappers/site_name.hpp"

namespace mpimux::report {
namespace {

namespace fs = std::filesystem;
using loader::Failure;
using Fields = std::vector<std::string>;

constexpr int most_ranks = 1 << 24;

struct NewerFormat : Failure {
  using Failure::Failure;
};

template <class Number = int>
Number number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) throw Failure("a number is garbled");
  return value;
}

std::vector<int> expand(const std::string& ranges, int world_size) {
  std::vector<int> ranks;
  for (std::size_t start = 0, end = 0; start < ranges.size(); start = end + 1) {
    end = std::min(ranges.find(',', start), ranges.size());
    const std::string_view range = std::string_view(ranges).substr(start, end - start);
    const auto dash = range.find('-');
    const int first = range == "?" ? format::unknown : number(range.substr(0, dash));
    const int last = dash == std::string_view::npos ? first : number(range.substr(dash + 1));
    if (last >= world_size || ranks.size() > world_size + ranges.size())
      throw Failure("a group is larger than the job");
    for (int rank = first; rank <= last; ++rank) ranks.push_back(rank);
  }
  return ranks;
}

// Each rank's files, by its number.
std::map<int, std::vector<fs::path>> rank_files(const fs::path& folder) {
  std::map<int, std::vector<fs::path>> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    int rank = -1;
    if (name.starts_with("rank-")) std::from_chars(name.data() + 5, name.data() + name.size(), rank);
    if (rank >= 0 && rank < most_ranks) files[rank].push_back(entry.path());
  }
  return files;
}

// Copying a folder changes its times, so the start that a run recorded decides.
std::pair<Nanoseconds, std::string> start_of(const fs::path& folder) {
  const auto files = rank_files(folder);
  for (const auto& path : files.begin()->second) {
    std::ifstream file(path);
    std::string line;
    Nanoseconds start = 0;
    if (path.extension() == ".events" || path.extension() == ".dropped" || !std::getline(file, line) ||
        !std::getline(file, line))
      continue;
    std::from_chars(line.data() + line.rfind('\t') + 1, line.data() + line.size(), start);
    return {start, folder};
  }
  return {0, folder};
}

class Reader {
 public:
  explicit Reader(Recording& recording) : recording_(recording) {}

  void read(int rank_number, const fs::path& path) {
    rank_ = Rank{};
    rank_.number = rank_number;
    groups_.clear();
    first_finding_ = recording_.findings.size();
    totals_ = {};
    identified_ = false;
    std::ifstream file(path);
    int line_number = 0;
    for (std::string line; std::getline(file, line);) {
      ++line_number;
      try {
        if (file.eof()) throw Failure("the file is cut short");
        if (line.ends_with('\r')) line.pop_back();
        read_line(format::fields_of(line), line_number);
      } catch (const NewerFormat&) {
        throw;
      } catch (const std::exception& error) {
        const bool ours = dynamic_cast<const Failure*>(&error) != nullptr;
        recording_.note_damage(fmt::format("{}, line {}: {}", path.filename().string(), line_number,
                                           ours ? error.what() : "it is incomplete"));
        if (!identified_) return;
      }
    }
    if (identified_) recording_.ranks.push_back(std::move(rank_));
  }

  // For the rank that was read last.
  void read_dropped(const fs::path& path) {
    std::ifstream file(path);
    try {
      for (std::string line; std::getline(file, line) && !file.eof();)
        read_dropped_line(format::fields_of(line), path.stem());
    } catch (const std::exception&) {
      recording_.note_damage(path.filename().string() + " is garbled");
    }
  }

 private:
  void read_line(const Fields& fields, int line_number) {
    const std::string& key = fields[0];
    if (line_number == 1) return read_version(fields);
    if (line_number == 2) return read_identity(fields);
    if (key == "clock") {
      rank_.clock.emplace_back(number<std::uint64_t>(fields.at(1)), number<Nanoseconds>(fields.at(2)));
    } else if (key == "clocks") {
      rank_.clock.clear();
    } else if (key == "site") {
      read_site(fields);
    } else if (key == "group") {
      auto known = recording_.groups.find(fields.at(2));
      if (known == recording_.groups.end())
        known = recording_.groups.emplace(fields[2], expand(fields[2], recording_.size)).first;
      groups_[number(fields[1])] = &known->second;
    } else if (key == "comm") {
      read_comm(fields);
    } else if (key == "name") {
      rank_.comms.at(number(fields.at(1))).comm->name = fields.at(2);
    } else if (recording_.is_check()) {
      read_finding(fields);
    } else {
      read_totals(fields);
    }
  }

  void read_finding(const Fields& fields) {
    auto& findings = recording_.findings;
    if (fields[0] == "finding") {
      findings.push_back({fields.at(1), fields.at(2), fields.at(3), fields.at(4), {}});
    } else if (fields[0] == "call" && findings.size() > first_finding_) {
      findings.back().calls.push_back({number(fields.at(1)), fields.at(2), fields.at(3), fields.at(4)});
    } else if (fields[0] == "seen") {
      findings.at(first_finding_ + number<unsigned>(fields.at(1))).count =
          number<std::uint64_t>(fields.at(2));
    } else {
      throw Failure("the line is garbled");
    }
  }

  void read_dropped_line(const Fields& fields, const std::string& stem) {
    Rank& rank = recording_.ranks.back();
    const auto count = [&](std::size_t index) { return number<std::uint64_t>(fields.at(index)); };
    if (fields[0] == "cause") {
      recording_.why_dropped[stem] = fields.at(1);
    } else if (fields[0] == "calls") {
      rank.by_site[rank.sites.at(number(fields.at(1)))] +=
          {count(2), rank.nanoseconds_in(count(3)), count(4)};
    } else if (fields[0] == "sizes" && count(1) < format::size_buckets) {
      rank.sizes[number(fields[1])] += count(2);
    } else if (fields[0] != "sent") {
      throw Failure("the line is garbled");
    } else if (const auto comm = rank.comms.find(number(fields.at(1))); comm != rank.comms.end()) {
      if (const int to = comm->second.world_rank(number(fields.at(2))); to >= 0)
        rank.sent[to] += {count(3), count(4)};
    }
  }

  void read_version(const Fields& fields) {
    if (fields.size() != 3 || fields[0] != "mpimux") throw Failure("this is no mpimux file");
    if (number(fields[2]) > format::version) {
      throw NewerFormat("the run in ", recording_.folder, " has format version ", fields[2],
                        ", and this mpimux reads up to version ", std::to_string(format::version),
                        ". Use a newer mpimux.");
    }
    if (!recording_.kind.empty()) return;
    recording_.kind = fields[1] == "trace" || fields[1] == "check" ? fields[1] : "profile";
    recording_.version = number(fields[2]);
  }

  void read_identity(const Fields& fields) {
    const int size = number(fields.at(2));
    if (fields[0] != "rank" || size <= rank_.number || size > most_ranks)
      throw Failure("the rank is not in its job");
    rank_.host = fields.at(3);
    if (recording_.ranks.empty()) {
      recording_.program = fields.at(4);
      recording_.back_end = fields.at(5);
    }
    recording_.size = std::max(recording_.size, size);
    identified_ = true;
  }

  void read_site(const Fields& fields) {
    Site site{static_cast<int>(recording_.sites.size()), 0, fields.at(3), number<std::uint64_t>(fields.at(4)),
              number<std::int64_t>(fields.at(5))};
    auto& functions = recording_.functions;
    site.function =
        static_cast<int>(std::find(functions.begin(), functions.end(), fields[2]) - functions.begin());
    if (site.function == static_cast<int>(functions.size())) functions.push_back(fields[2]);
    const Site*& known = sites_[{site.function, site.file, site.offset}];
    if (known == nullptr) known = &recording_.sites.emplace_back(site);
    rank_.sites[number(fields[1])] = known;
  }

  void read_comm(const Fields& fields) {
    const std::string& sort = fields.at(2);
    const auto* local = groups_.at(number(fields.at(3)));
    const auto* remote = groups_.at(number(fields.at(4)));
    Comm*& known = comms_[{sort, std::min(local, remote), std::max(local, remote), number(fields.at(5))}];
    if (known == nullptr) {
      const int index = static_cast<int>(recording_.comms.size());
      const std::string name =
          sort == "world"  ? "MPI_COMM_WORLD"
          : sort == "self" ? "MPI_COMM_SELF"
                           : fmt::format("{} {}", sort == "window" ? "window" : "communicator", index);
      known = &recording_.comms.emplace_back(Comm{index, name, local, remote, sort == "window"});
    }
    rank_.comms[number(fields[1])] = {known, remote};
  }

  // A set of totals counts only once it is whole.
  void read_totals(const Fields& fields) {
    const auto count = [&](std::size_t index) { return number<std::uint64_t>(fields.at(index)); };
    if (fields[0] == "totals") {
      totals_ = {};
      totals_.wall = number<Nanoseconds>(fields.at(1));
    } else if (fields[0] == "outside") {
      totals_.outside = number<Nanoseconds>(fields.at(1));
    } else if (fields[0] == "calls") {
      totals_.by_site[rank_.sites.at(number(fields.at(1)))] +=
          {count(2), number<Nanoseconds>(fields.at(3)), count(4)};
    } else if (fields[0] == "sent" && count(1) < static_cast<std::uint64_t>(recording_.size)) {
      totals_.sent[number(fields[1])] += {count(2), count(3)};
    } else if (fields[0] == "sizes" && count(1) < format::size_buckets) {
      totals_.sizes[number(fields[1])] += count(2);
    } else if (fields[0] == "end") {
      rank_.has_totals = true;
      std::tie(rank_.wall, rank_.outside, rank_.by_site, rank_.sent, rank_.sizes) =
          std::tie(totals_.wall, totals_.outside, totals_.by_site, totals_.sent, totals_.sizes);
    } else {
      throw Failure("the line is garbled");
    }
  }

  using Group = const std::vector<int>*;

  Recording& recording_;
  std::map<std::tuple<int, std::string, std::uint64_t>, const Site*> sites_;
  std::map<std::tuple<std::string, Group, Group, int>, Comm*> comms_;
  Rank rank_, totals_;
  std::map<int, Group> groups_;
  std::size_t first_finding_ = 0;  // of this rank
  bool identified_ = false;
};

void choose_run(Recording& recording) {
  if (!fs::is_directory(recording.folder))
    throw Failure("\"", recording.folder, "\" is not a folder. Name the folder that the run wrote.");
  if (!rank_files(recording.folder).empty()) return;
  std::vector<std::pair<Nanoseconds, std::string>> runs;
  for (const auto& entry : fs::directory_iterator(recording.folder)) {
    if (!rank_files(entry.path()).empty()) runs.push_back(start_of(entry.path()));
  }
  if (runs.empty())
    throw Failure("the folder \"", recording.folder,
                  "\" holds no profile or trace. Make one with MPI_WRAP_DLL_NAME=profile, trace or check.");
  recording.folder = std::max_element(runs.begin(), runs.end())->second;
  recording.runs_in_folder = static_cast<int>(runs.size());
}

}  // namespace

const std::string& Site::name() const {
  if (!known_name.empty()) return known_name;
  if (modified == format::in_script) return known_name = line_name(file, offset);
  struct stat status {};
  const bool is_unchanged =
      stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_mtime == modified;
  return known_name = site_name(file, offset, is_unchanged, is_unchanged ? source_line(file, offset) : "");
}

double Rank::nanoseconds_per_tick() const {
  return static_cast<double>((static_cast<long double>(clock.back().second) - clock.front().second) /
                             std::max<std::uint64_t>(clock.back().first - clock.front().first, 1));
}

// Within a year, whatever a damaged file says.
Nanoseconds Rank::nanoseconds_in(std::uint64_t ticks) const {
  return static_cast<Nanoseconds>(std::clamp(static_cast<double>(ticks) * nanoseconds_per_tick(), 0.0, 3e16));
}

void Recording::note_lost_events(const std::string& file, std::uint64_t bytes) {
  const fs::path path = file;
  const auto cause = why_dropped.find(path.stem());
  note_damage(
      cause == why_dropped.end()
          ? fmt::format("{} lacks {} bytes of events that could not be written", path.filename().string(),
                        bytes)
          : fmt::format(
                "{} lacks {} bytes of events from the middle of the run ({}); the totals include them",
                path.filename().string(), bytes, cause->second));
}

void Recording::note_damage(const std::string& text) {
  constexpr std::size_t most = 20;
  if (damage.size() > most || std::find(damage.begin(), damage.end(), text) != damage.end()) return;
  damage.push_back(damage.size() == most ? "and more" : text);
}

Recording::Recording(const std::string& path) : folder(path) {
  choose_run(*this);
  Reader reader(*this);
  for (auto& [rank, files] : rank_files(folder)) {
    // Shorter names first, so that thread 2 comes before thread 10.
    std::sort(files.begin(), files.end(), [](auto& a, auto& b) {
      return std::pair(a.native().size(), a) < std::pair(b.native().size(), b);
    });
    const auto text = std::find_if(files.begin(), files.end(), [](auto& file) {
      return file.extension() == ".trace" || file.extension() == ".profile" || file.extension() == ".check";
    });
    if (text != files.end()) reader.read(rank, *text);
    if (ranks.empty() || ranks.back().number != rank || is_check()) continue;
    for (const auto& file : files) {
      if (file.extension() == ".events") ranks.back().event_files.push_back(file);
    }
    if (is_trace() && ranks.back().clock.size() < 2) ranks.back().event_files.clear();
    for (const auto& file : files) {
      if (file.extension() == ".dropped" && !ranks.back().event_files.empty()) reader.read_dropped(file);
    }
    if (is_trace() ? ranks.back().event_files.empty() : !ranks.back().has_totals) {
      note_damage(fmt::format("rank {} {}", rank,
                              is_trace() ? "has no readable events"
                                         : "ended before it wrote its totals; a trace would have survived"));
    }
  }
  if (ranks.empty())
    throw Failure("nothing in ", folder, " can be read", damage.empty() ? "" : ": " + damage[0], ".");
  if (ranks.size() < static_cast<std::size_t>(size))
    note_damage(fmt::format("{} of the {} ranks have no readable file", size - ranks.size(), size));
  origin = std::numeric_limits<Nanoseconds>::max();
  for (const Rank& rank : ranks) {
    if (!rank.clock.empty()) origin = std::min(origin, rank.clock[0].second);
  }
}

}  // namespace mpimux::report
