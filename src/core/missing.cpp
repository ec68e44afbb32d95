// Raises MPI_ERR_UNSUPPORTED_OPERATION for the functions that the back end lacks.
#include "core/missing.hpp"

#include <atomic>
#include <cstdio>
#include <cstring>

#include "abi/kinds.hpp"
#include "common/layers.hpp"
#include "common/raise.hpp"

namespace mpimux::core {
namespace {

constexpr int unsupported = MPI_ERR_UNSUPPORTED_OPERATION;

const char* back_end_path = nullptr;
decltype(Table::Error_string) error_string_below = nullptr;
thread_local Function last_missing = Function::count;

// The first object among a call's arguments, whose handler gets the error.
struct Target {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Win win = MPI_WIN_NULL;
  MPI_File file = MPI_FILE_NULL;
  MPI_Errhandler errhandler = MPI_ERRHANDLER_NULL;

  void consider(MPI_Comm argument) { comm = comm == MPI_COMM_NULL ? argument : comm; }
  void consider(MPI_Win argument) { win = argument; }
  void consider(MPI_File argument) { file = argument; }
  void consider(MPI_Errhandler argument) { errhandler = argument; }
  template <class Other>
  void consider(Other /*argument*/) {}
};

// The back end's fatal handler knows only the class, so the name is written here, once.
void announce(Function function) {
  static std::array<std::atomic_flag, function_count> announced;
  last_missing = function;
  if (announced[static_cast<std::size_t>(function)].test_and_set()) return;
  std::fprintf(stderr, "mpimux: the back end %s has no %s. `mpimux doctor` lists what it lacks.\n",
               back_end_path, mpi_name(function));
}

[[gnu::noinline]] int raise_unsupported(Function function, const Target& target) {
  announce(function);
  if (target.errhandler == MPI_ERRORS_RETURN) return unsupported;
  if (target.win != MPI_WIN_NULL) {
    internal_calls.Win_call_errhandler(target.win, unsupported);
  } else if (target.file != MPI_FILE_NULL) {
    internal_calls.File_call_errhandler(target.file, unsupported);
  } else {
    raise_error(unsupported, target.comm);
  }
  return unsupported;
}

template <Function function, class Result, class... Arguments>
auto lacking(Arguments... arguments) {
  if constexpr (std::is_same_v<Result, kind::ToolError>) {
    // The tool interface invokes no handler and has its own codes (MPI 5.0, section 15.3.10).
    announce(function);
    return MPI_T_ERR_NOT_SUPPORTED;
  } else {
    Target target;
    (target.consider(arguments), ...);
    const int code = raise_unsupported(function, target);
    if constexpr (HandleKind<Result>) {
      return reinterpret_cast<typename Result::Type>(Result::constants[0].standard);
    } else {
      return code;
    }
  }
}

namespace lacked {
#define MPIMUX_SIGNATURE(Result, name, parameters, arguments) \
  Result name parameters { return lacking<Function::name, kind::MPIMUX_RESULT_KIND> arguments; }
#include "generated/signatures.inc"
}  // namespace lacked

int error_string(int code, char* text, int* length) {
  const int result = error_string_below(code, text, length);
  if (result == MPI_SUCCESS && code == unsupported && last_missing != Function::count) {
    const std::size_t used = std::strlen(text);
    std::snprintf(text + used, MPI_MAX_ERROR_STRING - used, " (last missing: %s in %s)",
                  mpi_name(last_missing), back_end_path);
    *length = static_cast<int>(std::strlen(text));
  }
  return result;
}

}  // namespace

void fill_missing(const std::string& back_end_library) {
  back_end_path = back_end_library.c_str();
  bool any = false;
#define MPIMUX_FUNCTION(name)                            \
  if (back_end.name == nullptr) {                        \
    back_end[Function::name] = address_of(lacked::name); \
    any = true;                                          \
  }
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
  if (any)
    add_layer({Function::Error_string, Stage::explanations, address_of(error_string),
               reinterpret_cast<void**>(&error_string_below)});
}

}  // namespace mpimux::core
