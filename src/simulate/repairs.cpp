// Small calls that SimGrid lacks or gets wrong.
#include <fmt/format.h>

#include <set>

#include "simulate/functions.hpp"
#include "simulate/rank.hpp"

namespace mpimux::simulate {
namespace {

// MPI_UNDEFINED is the same in every other ABI, and so no converter looks for it.
int with_undefined(int code, int* results, int count = 1) {
  if (code == MPI_SUCCESS && count > 0)
    std::replace(results, results + count, SimGrid::undefined, MPI_UNDEFINED);
  return code;
}
int undefined_for_simgrid(int value) { return value == MPI_UNDEFINED ? SimGrid::undefined : value; }

void convert_undefined(Table& functions) {
  functions.Get_count = [](const MPI_Status* status, MPI_Datatype type, int* count) {
    return with_undefined(simgrid->raising.Get_count(status, type, count), count);
  };
  functions.Group_rank = [](MPI_Group group, int* rank) {
    return with_undefined(simgrid->raising.Group_rank(group, rank), rank);
  };
  functions.Group_translate_ranks = [](MPI_Group from, int count, const int* ranks, MPI_Group to,
                                       int* results) {
    return with_undefined(simgrid->raising.Group_translate_ranks(from, count, ranks, to, results), results,
                          count);
  };
  functions.Comm_split = [](MPI_Comm comm, int colour, int key, MPI_Comm* part) {
    return simgrid->raising.Comm_split(comm, undefined_for_simgrid(colour), key, part);
  };
  functions.Comm_split_type = [](MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* part) {
    return simgrid->raising.Comm_split_type(comm, undefined_for_simgrid(type), key, info, part);
  };
}

// A rank's copy of mpimux numbers these anew, so all ranks can share the list.
struct AddedError {
  int error_class;
  std::string text;
};
std::map<int, AddedError> added_errors;

int add_error(int error_class, int* code) {
  *code = simgrid_value<kind::Int>(MPI_ERR_LASTCODE) + 1 + static_cast<int>(added_errors.size());
  added_errors[*code] = {error_class < 0 ? *code : error_class, ""};
  return MPI_SUCCESS;
}

int error_string(int code, char* text, int* length) {
  if (!added_errors.contains(code)) return simgrid->raising.Error_string(code, text, length);
  *length = std::snprintf(text, MPI_MAX_ERROR_STRING, "%s", added_errors[code].text.c_str());
  return MPI_SUCCESS;
}

// SimGrid would call the predefined handlers' functions, which are null.
template <class Object>
int call_handler(Object object, int code, int (*get)(Object, MPI_Errhandler*), int (*call)(Object, int)) {
  MPI_Errhandler handler = nullptr;
  get(object, &handler);
  if (handler == nullptr || handler == simgrid->find<MPI_Errhandler>("smpi_MPI_ERRORS_RETURN"))
    return MPI_SUCCESS;
  if (handler != simgrid->find<MPI_Errhandler>("smpi_MPI_ERRORS_ARE_FATAL")) {
    const int result = call(object, code);
    simgrid->quiet.Errhandler_free(&handler);
    return result;
  }
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  error_string(code, text.data(), &length);
  end_job(1, fmt::format("rank {} has a fatal error: {}", current_rank()->number, text.data()));
}

int call_handler_of_comm(MPI_Comm comm, int code) {
  return call_handler(comm, code, simgrid->quiet.Comm_get_errhandler, simgrid->quiet.Comm_call_errhandler);
}

void supply_errors(Table& functions) {
  functions.Add_error_class = [](int* error_class) { return add_error(-1, error_class); };
  functions.Add_error_code = add_error;
  functions.Add_error_string = [](int code, const char* text) {
    if (!added_errors.contains(code)) return raise_error(MPI_ERR_ARG);
    added_errors[code].text = std::string(text).substr(0, MPI_MAX_ERROR_STRING - 1);
    return MPI_SUCCESS;
  };
  functions.Error_class = [](int code, int* error_class) {
    *error_class = added_errors.contains(code) ? added_errors[code].error_class : code;
    return MPI_SUCCESS;
  };
  functions.Error_string = error_string;
  functions.Comm_call_errhandler = call_handler_of_comm;
  functions.Win_call_errhandler = [](MPI_Win win, int code) {
    return call_handler(win, code, simgrid->quiet.Win_get_errhandler, simgrid->quiet.Win_call_errhandler);
  };
}

std::map<int, int> thread_levels;  // by rank

int start(int* /*argc*/, char*** /*argv*/, int required, int* provided) {
  const int code = simgrid->raising.Init(nullptr, nullptr);
  current_rank()->has_started_mpi = true;
  const int level = std::min(required, simgrid_value<kind::ThreadLevel>(MPI_THREAD_FUNNELED));
  if (provided != nullptr) *provided = level;
  thread_levels[current_rank()->number] = level;
  return code;
}

int answer(auto* place, auto value) {
  if (place == nullptr) return raise_error(MPI_ERR_ARG);
  *place = value;
  return MPI_SUCCESS;
}

void supply_start_and_end(Table& functions) {
  functions.Init = [](int* argc, char*** argv) { return start(argc, argv, 0, nullptr); };
  functions.Init_thread = start;
  functions.Finalize = [] {
    delete_attributes_of_self();
    const int code = simgrid->raising.Finalize();
    current_rank()->has_ended_mpi = true;
    return code;
  };
  functions.Initialized = [](int* flag) { return answer(flag, current_rank()->has_started_mpi); };
  functions.Finalized = [](int* flag) { return answer(flag, current_rank()->has_ended_mpi); };
  functions.Query_thread = [](int* level) { return answer(level, thread_levels[current_rank()->number]); };
  functions.Is_thread_main = [](int* flag) { return answer(flag, 1); };
  functions.Abort = [](MPI_Comm /*comm*/, int code) -> int {
    end_job(code, fmt::format("rank {} called MPI_Abort with the code {}.", current_rank()->number, code));
  };
}

std::map<MPI_Win, int> flavours;

template <auto entry, int flavour, class... Arguments>
void note_flavour(int (*&replaced)(Arguments...)) {
  replaced = [](Arguments... arguments) {
    const int code = (simgrid->raising.*entry)(arguments...);
    if (code == MPI_SUCCESS) flavours[*std::get<MPI_Win*>(std::tuple(arguments...))] = flavour;
    return code;
  };
}

// SimGrid lacks two of the attributes, and keeps the others in one variable for all windows.
int get_window_attribute(MPI_Win win, int keyval, void* value, int* flag) {
  static std::set<MPI_Aint> numbers;
  const auto is = [&](int standard) { return keyval == simgrid_value<kind::Keyval>(standard); };
  const auto give = [&](MPI_Aint number) {
    *static_cast<const MPI_Aint**>(value) = &*numbers.insert(number).first;
    return answer(flag, 1);
  };
  if (is(MPI_WIN_MODEL)) return give(simgrid_value<kind::WinModel>(MPI_WIN_UNIFIED));
  if (is(MPI_WIN_CREATE_FLAVOR)) return give(simgrid_value<kind::WinFlavor>(flavours[win]));
  const int code = simgrid->raising.Win_get_attr(win, keyval, value, flag);
  if (code != MPI_SUCCESS) return code;
  if (is(MPI_WIN_BASE) && flavours[win] == MPI_WIN_FLAVOR_DYNAMIC) *static_cast<void**>(value) = nullptr;
  return is(MPI_WIN_SIZE) || is(MPI_WIN_DISP_UNIT) ? give(**static_cast<MPI_Aint**>(value)) : code;
}

void supply_window_attributes(Table& functions) {
  note_flavour<&Table::Win_create, MPI_WIN_FLAVOR_CREATE>(functions.Win_create);
  note_flavour<&Table::Win_allocate, MPI_WIN_FLAVOR_ALLOCATE>(functions.Win_allocate);
  note_flavour<&Table::Win_create_dynamic, MPI_WIN_FLAVOR_DYNAMIC>(functions.Win_create_dynamic);
  note_flavour<&Table::Win_allocate_shared, MPI_WIN_FLAVOR_SHARED>(functions.Win_allocate_shared);
  functions.Win_get_attr = get_window_attribute;
}

}  // namespace

int raise_error(int standard_class) {
  const int code = simgrid_value<kind::ErrorCode>(standard_class);
  call_handler_of_comm(*simgrid->find<MPI_Comm*>("MPI_COMM_WORLD"), code);
  return code;
}

void repair_functions(Table& functions) {
  convert_undefined(functions);
  supply_errors(functions);
  supply_start_and_end(functions);
  supply_window_attributes(functions);
  functions.Comm_get_parent = [](MPI_Comm* parent) { return answer(parent, nullptr); };
  // It uses no hint, and loses count of the references to them.
  functions.Comm_set_info = [](MPI_Comm /*comm*/, MPI_Info /*info*/) { return MPI_SUCCESS; };
  functions.Comm_dup_with_info = [](MPI_Comm comm, MPI_Info /*info*/, MPI_Comm* made) {
    return simgrid->raising.Comm_dup(comm, made);
  };
  // All memory is one process's.
  functions.Win_sync = [](MPI_Win /*win*/) { return MPI_SUCCESS; };
  // It has no other topology.
  functions.Topo_test = [](MPI_Comm comm, int* topology) {
    int dimensions = 0;
    const bool is_cartesian = simgrid->quiet.Cartdim_get(comm, &dimensions) == MPI_SUCCESS;
    return answer(topology, is_cartesian ? simgrid_value<kind::Topology>(MPI_CART) : MPI_UNDEFINED);
  };
}

}  // namespace mpimux::simulate
