// Prints the source line of a call, for the wrapper `check`. Usage: source-line FILE RETURN_OFFSET
#include <cstdio>
#include <cstdlib>

#include "report/source_lines.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::fputs(mpimux::report::source_line(argv[1], std::strtoull(argv[2], nullptr, 10)).c_str(), stdout);
  return 0;
}
