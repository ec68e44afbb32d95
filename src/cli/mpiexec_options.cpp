// Reads the arguments of mpiexec. They are no getopt syntax: long options have one dash, some take two
// values, unknown ones pass through, and a colon starts the next program.
#include <algorithm>
#include <cstring>
#include <deque>
#include <iomanip>
#include <optional>
#include <sstream>
#include <utility>

#include "cli/job.hpp"
#include "cli/launcher_options.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"

namespace mpimux::cli {
namespace {

using loader::Failure;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Launchers look in the working folder too.
bool is_program(const std::string& word, const Part& part) {
  return !find_program(word).empty() ||
         loader::is_executable((part.folder.empty() ? "." : part.folder) + "/" + word);
}

// The arguments in a file of Hydra's -configfile or of Open MPI's --app: one program a line, with its
// options.
Words words_in_file(const std::string& path, const std::string& option) {
  const auto text = loader::read_text(path, 64 << 20);
  if (!text) throw Failure("cannot read ", path, " (from ", option, "): ", std::strerror(errno), ".");
  if (text->find('\0') != std::string::npos)
    throw Failure(path, " (from ", option, ") is not plain text. Save it as ASCII or UTF-8.");
  Words words;
  for (const std::string_view line : loader::lines_of(*text)) {
    std::istringstream stream{std::string(line)};
    for (std::string word; (stream >> std::ws).peek() != '#' && stream >> std::quoted(word, '"', '\0');)
      words.push_back(word);
    if (words.empty() || words.back() == ":") continue;
    if (words.back() == "\\") {
      words.pop_back();
    } else {
      words.emplace_back(":");
    }
  }
  if (!words.empty() && words.back() == ":") words.pop_back();
  return words;
}

class Parser {
 public:
  explicit Parser(const Words& arguments) : words_(arguments.begin(), arguments.end()) {}

  Job parse() {
    do {
      Part& part = job_.parts.emplace_back();
      read_options(part);
      take("--");
      while (!words_.empty() && words_.front() != ":") part.command.push_back(take());
      if (part.command.empty() && part.other_options.empty()) {
        throw Failure("mpiexec needs a program to run, as in `mpiexec -n 4 ./app`. See `mpiexec --help`.");
      }
    } while (take(":"));
    return job_;
  }

 private:
  [[nodiscard]] bool at_option() const {
    return !words_.empty() && words_.front().starts_with('-') && words_.front() != "--";
  }

  std::string take() {
    std::string word = std::move(words_.front());
    words_.pop_front();
    return word;
  }

  bool take(std::string_view word) {
    const bool is_next = !words_.empty() && words_.front() == word;
    if (is_next) words_.pop_front();
    return is_next;
  }

  // A file's words follow the options of the command line, and a line of it may have options only.
  void read_options(Part& part) {
    do {
      while (at_option()) read_option(part, take());
      if (!from_file_.empty() && !words_.empty())
        throw Failure("name the programs in a file or on the command line, not in both.");
      words_.insert(words_.end(), from_file_.begin(), from_file_.end());
      from_file_.clear();
    } while (at_option() || (has_file_ && take(":")));
  }

  std::string value() {
    if (attached_) return *std::exchange(attached_, std::nullopt);
    if (words_.empty()) throw Failure("mpiexec's option ", option_, " needs a value.");
    return take();
  }

  void read_option(Part& part, const std::string& word) {
    const auto equals = word.find('=');
    option_ = word.substr(0, equals);
    attached_ = equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1));
    const std::string name = option_.substr(option_.starts_with("--") ? 2 : 1);
    if (name == "n" || name == "np" || name == "c") {
      part.ranks = rank_count(value());
    } else if (is_among(name, {"H", "host", "hosts", "hostlist", "machines", "machinelist"})) {
      part.hosts += (part.hosts.empty() ? "" : ",") + value();
    } else if (name == "hostfile" || name == "machinefile" || name == "f") {
      part.host_file = value();
    } else if (name == "wdir" || name == "wd") {
      part.folder = value();
    } else if (name == "env" || name == "genv") {
      assign(name == "env" ? part.variables : job_.variables);
    } else if (name == "configfile" || name == "app") {
      if (std::exchange(has_file_, true)) throw Failure("mpiexec takes one ", option_, " only.");
      from_file_ = words_in_file(value(), option_);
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

  // NAME, NAME=VALUE, or PREFIX* for all that begin so
  void export_variable(Variables& variables) {
    const std::string text = value();
    if (const auto equals = text.find('='); equals != std::string::npos) {
      variables[text.substr(0, equals)] = text.substr(equals + 1);
    } else if (text.ends_with('*')) {
      for (const auto& name : loader::variables_beginning(text.substr(0, text.size() - 1)))
        variables[name] = loader::raw_variable(name.c_str());
    } else if (const char* current = loader::raw_variable(text.c_str())) {
      variables[text] = current;
    } else {
      loader::report("warning: -x " + text + " names a variable that is not set.");
    }
  }

  void pass_through(Part& part, const std::string& word, const std::string& name) {
    part.other_options.push_back(word);
    if (attached_) return;
    const bool seems_value = !words_.empty() && !words_.front().starts_with('-') && words_.front() != ":" &&
                             !is_program(words_.front(), part);
    for (int left = values_after(name).value_or(seems_value ? 1 : 0); left > 0; --left)
      part.other_options.push_back(value());
  }

  std::deque<std::string> words_;
  Words from_file_;
  bool has_file_ = false;
  std::string option_;
  std::optional<std::string> attached_;
  Job job_;
};

}  // namespace

Job parse_mpiexec(const Words& arguments) { return Parser(arguments).parse(); }

}  // namespace mpimux::cli
