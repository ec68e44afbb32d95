// Reads the environment. Nothing else in the project does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mpimux::loader {

// mpimux's own variables. env.example documents each.
namespace variable {
inline constexpr const char* back_end = "MPI_DLL_NAME";
inline constexpr const char* channel = "MPICH_CHANNEL";
inline constexpr const char* search_path = "MPI_DLL_PATH";
inline constexpr const char* wrappers = "MPI_WRAP_DLL_NAME";
inline constexpr const char* preload = "MPIMUX_PRELOAD";
inline constexpr const char* debug = "MPIMUX_DEBUG";
inline constexpr const char* check_launcher = "MPIMUX_CHECK_LAUNCHER";
inline constexpr const char* output = "MPIMUX_OUTPUT";
inline constexpr const char* trace_limit = "MPIMUX_TRACE_LIMIT";
inline constexpr const char* suppressions = "MPIMUX_SUPPRESSIONS";
inline constexpr const char* names = "MPIMUX_NAMES";
inline constexpr const char* site_file = "MPIMUX_CONFIG";
inline constexpr const char* evidence = "MPIMUX_EVIDENCE";

// Those that a site's file may set.
inline constexpr const char* of_a_site[] = {back_end, search_path, names,        wrappers,       preload,
                                            output,   trace_limit, suppressions, check_launcher, debug};
}  // namespace variable

// A value, and where it came from: a variable, the site's file or a command-line option.
struct Setting {
  std::string source;
  std::string value;
  bool is_from_site = false;

  [[nodiscard]] bool empty() const { return value.empty(); }
  // The colon-separated items, each cleaned, without the empty ones.
  [[nodiscard]] std::vector<std::string> items() const;
  // "0", "no", "off" and "false", in any letter case, turn a switch off.
  [[nodiscard]] bool enabled(bool if_empty) const;
  // For messages: "mpch" (from MPI_DLL_NAME)
  [[nodiscard]] std::string quoted() const;
};

// Cleaned. Where the variable is empty, and always in a setuid or setgid program, the site's file may give
// the value.
Setting setting(const char* name);

// Exactly as set, or null.
const char* raw_variable(const char* name);

// The names of those that are set and begin with this.
std::vector<std::string> variables_beginning(std::string_view prefix);

// Under which the built-in wrappers make a folder for each run.
std::string output_folder();

// Whether Valgrind's Memcheck runs this process.
bool is_under_memcheck();

// Drops what files and shells leave around a value (spaces, CR, a pair of quotes), and expands "~/".
std::string clean(std::string_view text);
std::string lower_case(std::string_view text);

}  // namespace mpimux::loader
