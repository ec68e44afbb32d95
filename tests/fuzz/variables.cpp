// Any text as the value of a variable. Nothing is loaded.
#include <algorithm>

#include "loader/choice.hpp"
#include "loader/failure.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace mpimux::loader;
  const Setting value{"a variable", clean({data, std::find(data, data + size, '\0')})};
  static_cast<void>(value.enabled(true));
  for (const auto& item : value.items()) {
    if (item.empty() || item.find(':') != std::string::npos) __builtin_trap();
  }
  // A path could name a device.
  if (value.value.find_first_of("/~") != std::string::npos) return 0;
  try {
    size % 2 == 0 ? static_cast<void>(choose_back_end(value)) : static_cast<void>(find_libraries(value));
  } catch (const Failure& failure) {
    if (*failure.what() == '\0') __builtin_trap();
  }
  return 0;
}
