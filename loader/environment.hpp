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
}  // namespace variable

// A value, and where it came from: a variable or a command-line option.
struct Setting {
  std::string source;
  std::string value;

  [[nodiscard]] bool empty() const { return value.empty(); }
  // The colon-separated items, each cleaned, without the empty ones.
  [[nodiscard]] std::vector<std::string> items() const;
  // "0", "no", "off" and "false", in any letter case, turn a switch off.
  [[nodiscard]] bool enabled(bool if_empty) const;
  // For messages: "mpch" (from MPI_DLL_NAME)
  [[nodiscard]] std::string quoted() const;
};

// Cleaned. Empty if the variable is unset, and always in a setuid or setgid program.
Setting setting(const char* name);

// Exactly as set, or null.
const char* raw_variable(const char* name);

// Drops what files and shells leave around a value (spaces, CR, a pair of quotes), and expands "~/".
std::string clean(std::string_view text);
std::string lower_case(std::string_view text);

}  // namespace mpimux::loader
