// Reads the arguments of mpiexec. They are no getopt syntax: long options have one dash, some take two
// values, unknown ones pass through, and a colon starts the next program.
#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "cli/job.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::cli {
namespace {

using loader::Failure;

// Vendors' options whose values could be mistaken for the program, as in "--map-by node".
int known_values(const std::string& name) {
  static const std::set<std::string> two{"mca", "gmca", "omca", "prtemca", "pmixmca", "gpmixmca"};
  static const std::set<std::string> one{"bind-to",
                                         "map-by",
                                         "rank-by",
                                         "membind",
                                         "binding",
                                         "launcher",
                                         "launcher-exec",
                                         "bootstrap",
                                         "bootstrap-exec",
                                         "rmk",
                                         "demux",
                                         "topolib",
                                         "iface",
                                         "localhost",
                                         "configfile",
                                         "app",
                                         "tune",
                                         "am",
                                         "path",
                                         "prefix",
                                         "stdin",
                                         "output",
                                         "output-filename",
                                         "outfile-pattern",
                                         "errfile-pattern",
                                         "prepend-pattern",
                                         "display",
                                         "launch-agent",
                                         "debugger",
                                         "gtool",
                                         "genvlist",
                                         "envlist",
                                         "rankfile",
                                         "rf",
                                         "preload-files",
                                         "report-pid",
                                         "report-uri"};
  return two.contains(name) ? 2 : one.contains(name) ? 1 : 0;
}

// Launchers look in the working folder too.
bool is_program(const std::string& word, const Part& part) {
  return word.find('/') != std::string::npos || !find_program(word).empty() ||
         loader::is_executable((part.folder.empty() ? "." : part.folder) + "/" + word);
}

class Parser {
 public:
  explicit Parser(const Words& arguments) : next_(arguments.begin()), end_(arguments.end()) {}

  Job parse() {
    do {
      Part& part = job_.parts.emplace_back();
      while (at_option()) read_option(part, *next_++);
      if (next_ != end_ && *next_ == "--") ++next_;
      while (next_ != end_ && *next_ != ":") part.command.push_back(*next_++);
      if (part.command.empty() && part.other_options.empty()) {
        throw Failure("mpiexec needs a program to run, as in `mpiexec -n 4 ./app`. See `mpiexec --help`.");
      }
    } while (next_ != end_ && (++next_, true));
    return job_;
  }

 private:
  [[nodiscard]] bool at_option() const { return next_ != end_ && next_->starts_with('-') && *next_ != "--"; }

  std::string value() {
    if (attached_) return *std::exchange(attached_, std::nullopt);
    if (next_ == end_) throw Failure("mpiexec's option ", option_, " needs a value.");
    return *next_++;
  }

  void read_option(Part& part, const std::string& word) {
    const auto equals = word.find('=');
    option_ = word.substr(0, equals);
    attached_ = equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1));
    const std::string name = option_.substr(option_.starts_with("--") ? 2 : 1);
    if (name == "n" || name == "np") {
      part.ranks = rank_count(value());
    } else if (name == "host" || name == "hosts" || name == "H") {
      part.hosts += (part.hosts.empty() ? "" : ",") + value();
    } else if (name == "hostfile" || name == "machinefile" || name == "f") {
      part.host_file = value();
    } else if (name == "wdir" || name == "wd") {
      part.folder = value();
    } else if (name == "env" || name == "genv") {
      assign(name == "env" ? part.variables : job_.variables);
    } else if (name == "x") {
      export_variable(job_.parts.size() == 1 ? job_.variables : part.variables);
    } else if (name == "oversubscribe") {
      job_.oversubscribe = true;
    } else if (name == "allow-run-as-root") {
      job_.allow_root = true;
    } else {
      pass_through(part, word, name);
    }
  }

  [[nodiscard]] std::string rank_count(const std::string& text) const {
    std::string count = loader::clean(text);
    const bool digits =
        !count.empty() && count.size() <= 9 && count.find_first_not_of("0123456789") == std::string::npos;
    if (!digits || std::stoi(count) == 0)
      throw Failure(option_, " takes a number of ranks from 1 up, not \"", text, "\".");
    return count;
  }

  // NAME VALUE, or NAME=VALUE
  void assign(Variables& variables) {
    const std::string first = value();
    const auto equals = first.find('=');
    variables[first.substr(0, equals)] = equals == std::string::npos ? value() : first.substr(equals + 1);
  }

  // NAME, or NAME=VALUE
  void export_variable(Variables& variables) {
    const std::string text = value();
    if (const auto equals = text.find('='); equals != std::string::npos) {
      variables[text.substr(0, equals)] = text.substr(equals + 1);
    } else if (const char* current = loader::raw_variable(text.c_str())) {
      variables[text] = current;
    } else {
      loader::report("warning: -x " + text + " names a variable that is not set.");
    }
  }

  void pass_through(Part& part, const std::string& word, const std::string& name) {
    part.other_options.push_back(word);
    if (attached_) return;
    const int values = known_values(name);
    for (int i = 0; i < values; ++i) part.other_options.push_back(value());
    const bool has_value = values == 0 && next_ != end_ && !next_->starts_with('-') && *next_ != ":" &&
                           !is_program(*next_, part);
    if (has_value) part.other_options.push_back(value());
  }

  Words::const_iterator next_, end_;
  std::string option_;
  std::optional<std::string> attached_;
  Job job_;
};

}  // namespace

Job parse_mpiexec(const Words& arguments) { return Parser(arguments).parse(); }

}  // namespace mpimux::cli
