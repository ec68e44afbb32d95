// The tool interface: its start, and its events as an empty set.
#include "emulate/support.hpp"

namespace mpimux::emulate {
namespace {

template <int code, class... Arguments>
int answer(Arguments... /*arguments*/) {
  int count = 0;
  const int readiness = internal_calls.T_cvar_get_num(&count);
  return readiness == MPI_SUCCESS ? code : readiness;
}

template <int code, class... Entries>
void answer_with(Entries&... entries) {
  ([]<class... Arguments>(int (*&entry)(Arguments...)) { if_lacking(entry, answer<code, Arguments...>); }(
       entries),
   ...);
}

int none(int* count) {
  if (count == nullptr) return answer<MPI_T_ERR_INVALID>();
  *count = 0;
  return answer<MPI_SUCCESS>();
}

int check_category(int index) {
  return internal_calls.T_category_get_info(index, {}, {}, {}, {}, {}, {}, {});
}

}  // namespace

void keep_tool_thread_level() {
  wrap(Stage::repair, with_emulation.T_init_thread, [](auto next, int required, int* provided) {
    static std::atomic<int> granted = MPI_THREAD_SINGLE;
    if (provided != nullptr) *provided = granted;
    const int code = next(required, provided);
    if (code == MPI_SUCCESS && provided != nullptr) granted = *provided;
    return code;
  });
}

void supply_tool_events() {
  if_lacking(with_emulation.T_event_get_num, none);
  if_lacking(with_emulation.T_source_get_num, none);
  if_lacking(with_emulation.T_category_get_num_events, [](int index, int* count) {
    const int code = check_category(index);
    return code == MPI_SUCCESS ? none(count) : code;
  });
  if_lacking(with_emulation.T_category_get_events,
             [](int index, int, int*) { return check_category(index); });
  answer_with<MPI_T_ERR_INVALID_NAME>(with_emulation.T_event_get_index);
  answer_with<MPI_T_ERR_INVALID_INDEX>(with_emulation.T_event_get_info, with_emulation.T_event_handle_alloc,
                                       with_emulation.T_source_get_info,
                                       with_emulation.T_source_get_timestamp);
  answer_with<MPI_T_ERR_INVALID_HANDLE>(
      with_emulation.T_event_callback_get_info, with_emulation.T_event_callback_set_info,
      with_emulation.T_event_copy, with_emulation.T_event_get_source, with_emulation.T_event_get_timestamp,
      with_emulation.T_event_handle_free, with_emulation.T_event_handle_get_info,
      with_emulation.T_event_handle_set_info, with_emulation.T_event_read,
      with_emulation.T_event_register_callback, with_emulation.T_event_set_dropped_handler);
}

}  // namespace mpimux::emulate
