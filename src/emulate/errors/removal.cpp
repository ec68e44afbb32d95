// The removal of error classes, codes and strings.
#include <map>

#include "emulate/support.hpp"

namespace mpimux::emulate {
namespace {

// The back end keeps what it was given, so a removed number waits here to be given out again.
struct Added {
  struct Number {
    int its_class;
    bool has_string = false, removed = false;
  };
  std::recursive_mutex mutex;
  std::map<int, Number> numbers;
  std::multimap<int, int> removed;  // by class; classes themselves are under 0

  // `its_class` is 0 for a new class.
  template <class Add>
  void add(int its_class, int* number, Add add_to_back_end) {
    const std::lock_guard lock(mutex);
    require_pointers(number);
    if (const auto waiting = removed.extract(its_class)) {
      *number = waiting.mapped();
    } else {
      check(add_to_back_end());
    }
    numbers[*number] = {its_class};
  }

  Number& find(int number) {
    const auto found = numbers.find(number);
    require(found != numbers.end() && !found->second.removed, MPI_ERR_ARG);
    return found->second;
  }

  // Its string, and a class's codes, have to go first (MPI 5.0, section 9.5).
  void remove(int number, bool is_class) {
    const std::lock_guard lock(mutex);
    Number& found = find(number);
    require((found.its_class == 0) == is_class && !found.has_string, MPI_ERR_ARG);
    if (is_class) {
      for (const auto& [code, other] : numbers)
        require(other.removed || other.its_class != number, MPI_ERR_ARG);
    }
    found.removed = true;
    removed.emplace(found.its_class, number);
  }
};

}  // namespace

void supply_error_removal() {
  if (!lacks(with_emulation.Remove_error_class)) return;
  wrap(Stage::emulation, with_emulation.Add_error_class,
       [](auto next, int* number) { the<Added>().add(0, number, [&] { return next(number); }); });
  wrap(Stage::emulation, with_emulation.Add_error_code, [](auto next, int its_class, int* number) {
    the<Added>().add(its_class == 0 ? -1 : its_class, number, [&] { return next(its_class, number); });
  });
  wrap(Stage::emulation, with_emulation.Add_error_string, [](auto next, int number, const char* text) {
    const std::lock_guard lock(the<Added>().mutex);
    check(next(number, text));
    if (const auto found = the<Added>().numbers.find(number); found != the<Added>().numbers.end())
      found->second.has_string = true;
  });
  define(with_emulation.Remove_error_class, [](int number) { the<Added>().remove(number, true); });
  define(with_emulation.Remove_error_code, [](int number) { the<Added>().remove(number, false); });
  define(with_emulation.Remove_error_string, [](int number) {
    const std::lock_guard lock(the<Added>().mutex);
    require(the<Added>().find(number).has_string, MPI_ERR_ARG);
    check(with_emulation.Add_error_string(number, ""));
    the<Added>().find(number).has_string = false;
  });
}

}  // namespace mpimux::emulate
