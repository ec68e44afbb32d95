// The file in which a site sets defaults, in the syntax of env.example.
#pragma once

#include <map>
#include <optional>

#include "loader/environment.hpp"

namespace mpimux::loader {

inline constexpr const char* no_site_file = "/dev/null";

class Site {
 public:
  Site() = default;
  // Throws for a line that it cannot use.
  Site(std::string file, std::string_view text);

  [[nodiscard]] std::optional<Setting> find(const std::string& name) const;

  std::string path;  // empty if there is no file

 private:
  void read_line(const std::string& line, const std::string& place);

  std::map<std::string, Setting> settings_;
};

// From MPIMUX_CONFIG, else from this installation's etc/mpimux.env, else from /etc/mpimux.env. It is read
// once.
const Site& site();

bool is_for_sites(std::string_view name);

// The folder of libmpi_abi.so.1 in this installation.
std::string own_library_folder();

}  // namespace mpimux::loader
