// MPI_ERRORS_ABORT, and the removal of error classes and codes.
#include <cstdlib>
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

void supply_removal() {
  wrap(self.Add_error_class,
       [](auto next, int* number) { the<Added>().add(0, number, [&] { return next(number); }); });
  wrap(self.Add_error_code, [](auto next, int its_class, int* number) {
    the<Added>().add(its_class == 0 ? -1 : its_class, number, [&] { return next(its_class, number); });
  });
  wrap(self.Add_error_string, [](auto next, int number, const char* text) {
    const std::lock_guard lock(the<Added>().mutex);
    check(next(number, text));
    if (const auto found = the<Added>().numbers.find(number); found != the<Added>().numbers.end())
      found->second.has_string = true;
  });
  define(self.Remove_error_class, [](int number) { the<Added>().remove(number, true); });
  define(self.Remove_error_code, [](int number) { the<Added>().remove(number, false); });
  define(self.Remove_error_string, [](int number) {
    const std::lock_guard lock(the<Added>().mutex);
    require(std::exchange(the<Added>().find(number).has_string, false), MPI_ERR_ARG);
    return native.Add_error_string(number, "");
  });
}

template <class Object>
void abort_on(Object* object, int* code, ...) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  own.Error_string(*code, text, &length);
  std::fprintf(stderr, "mpimux: MPI_ERRORS_ABORT: %s\n", text);
  int error_class = MPI_ERR_UNKNOWN;
  own.Error_class(*code, &error_class);
  if constexpr (std::is_same_v<Object, MPI_Comm>) own.Abort(*object, error_class);
  own.Abort(MPI_COMM_WORLD, error_class);
  std::_Exit(EXIT_FAILURE);  // MPICH 4.0 returns if the launcher dies first
}

// A handler of our own stands in for the predefined one.
template <class Object, auto create>
void supply_abort(int (*&set)(Object, MPI_Errhandler), int (*&get)(Object, MPI_Errhandler*)) {
  static std::atomic<MPI_Errhandler> stand_in = nullptr;
  wrap(set, [](auto next, Object object, MPI_Errhandler handler) {
    if (handler != MPI_ERRORS_ABORT) return next(object, handler);
    static auto* const made = result_of<MPI_Errhandler>(own.*create, abort_on<Object>);
    return next(object, stand_in = made);
  });
  wrap(get, [](auto next, Object object, MPI_Errhandler* handler) {
    check(next(object, handler));
    if (*handler != stand_in) return;
    own.Errhandler_free(handler);
    *handler = MPI_ERRORS_ABORT;
  });
}

}  // namespace

void supply_errors() {
  if (lacks(self.Remove_error_class)) supply_removal();
  // MPICH 4.0 defines the constant, but has no handler behind it.
  if (!lacks(self.Buffer_flush)) return;
  supply_abort<MPI_Comm, &Table::Comm_create_errhandler>(self.Comm_set_errhandler, self.Comm_get_errhandler);
  supply_abort<MPI_File, &Table::File_create_errhandler>(self.File_set_errhandler, self.File_get_errhandler);
  supply_abort<MPI_Win, &Table::Win_create_errhandler>(self.Win_set_errhandler, self.Win_get_errhandler);
  wrap(self.Errhandler_free, [](auto next, MPI_Errhandler* handler) {
    if (handler == nullptr || *handler != MPI_ERRORS_ABORT) return next(handler);
    *handler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
  });
}

}  // namespace mpimux::emulate
