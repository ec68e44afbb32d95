// The calls about error codes that MPI 4.1 allows before the start and after the end (MPI 5.0,
// section 11.4.1).
#include <cstring>
#include <map>
#include <string>

#include "abi/abis.hpp"
#include "emulate/sessions/running.hpp"

namespace mpimux::emulate {
namespace {

struct Added {
  struct Number {
    int its_class;
    std::string text;
    bool is_in_back_end;
  };
  std::recursive_mutex mutex;
  std::map<int, Number> numbers;
};

Table below;

// The adapter numbers them in the same way.
int next_number() {
  const auto& numbers = the<Added>().numbers;
  return (numbers.empty() ? MPI_ERR_LASTCODE : numbers.rbegin()->first) + 1;
}

// `its_class` is 0 for a new class.
int add(int its_class, int* number) {
  const std::lock_guard lock(the<Added>().mutex);
  const bool is_running = back_end_is_running();
  if (is_running) {
    check(its_class == 0 ? below.Add_error_class(number) : below.Add_error_code(its_class, number));
  } else {
    require_pointers(number);
    *number = next_number();
  }
  the<Added>().numbers[*number] = {its_class == 0 ? *number : its_class, "", is_running};
  return MPI_SUCCESS;
}

// In their order, so that each gets the number that the program was given.
void hand_to_back_end() {
  const std::lock_guard lock(the<Added>().mutex);
  for (auto& [number, added] : the<Added>().numbers) {
    if (std::exchange(added.is_in_back_end, true)) continue;
    const int made = added.its_class == number ? result_of<int>(below.Add_error_class)
                                               : result_of<int>(below.Add_error_code, added.its_class);
    if (made != number)
      refuse("the back end has renumbered an error code that was added before its start.", MPI_ERR_INTERN);
    if (!added.text.empty()) check(below.Add_error_string(number, added.text.c_str()));
  }
}

int add_string(int number, const char* text) {
  const std::lock_guard lock(the<Added>().mutex);
  const auto found = the<Added>().numbers.find(number);
  if (back_end_is_running()) {
    check(below.Add_error_string(number, text));
  } else {
    require(
        found != the<Added>().numbers.end() && text != nullptr && std::strlen(text) < MPI_MAX_ERROR_STRING,
        MPI_ERR_ARG);
  }
  if (found != the<Added>().numbers.end()) found->second.text = text;
  return MPI_SUCCESS;
}

// Without the back end, a code has only the name of its class for a text.
Added::Number look_up(int code) {
  const std::lock_guard lock(the<Added>().mutex);
  if (const auto found = the<Added>().numbers.find(code); found != the<Added>().numbers.end())
    return found->second;
  for (const int its_class : {code, code % (1 << abi::Standard::error_class_bits)}) {
    for (const Constant& row : kind::ErrorCode::constants) {
      if (row.standard == its_class && code <= MPI_ERR_LASTCODE) return {its_class, row.name, true};
    }
  }
  return {MPI_ERR_UNKNOWN, "MPI_ERR_UNKNOWN", true};
}

int error_class(int code, int* its_class) {
  if (back_end_is_running()) return below.Error_class(code, its_class);
  require_pointers(its_class);
  *its_class = look_up(code).its_class;
  return MPI_SUCCESS;
}

int error_string(int code, char* text, int* length) {
  if (back_end_is_running()) return below.Error_string(code, text, length);
  require_pointers(text, length);
  *length = static_cast<int>(stpcpy(text, look_up(code).text.c_str()) - text);
  return MPI_SUCCESS;
}

template <auto body, class Entry>
void serve(Entry& entry) {
  const auto layer = entry_for(entry, [](auto... arguments) { return body(arguments...); });
  add_layer({function_at(entry), Stage::any_time, address_of(layer), &below[function_at(entry)]});
}

int add_class(int* number) { return add(0, number); }
int add_code(int its_class, int* number) { return add(its_class == 0 ? -1 : its_class, number); }

}  // namespace

void answer_errors_at_any_time() {
  at_start(hand_to_back_end);
  serve<add_class>(with_emulation.Add_error_class);
  serve<add_code>(with_emulation.Add_error_code);
  serve<add_string>(with_emulation.Add_error_string);
  serve<error_class>(with_emulation.Error_class);
  serve<error_string>(with_emulation.Error_string);
}

}  // namespace mpimux::emulate
