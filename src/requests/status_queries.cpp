// The queries of several requests' statuses, built on the query of one.
#include "common/raise.hpp"
#include "requests/records.hpp"

namespace mpimux::requests {
namespace {

enum class Progress { inactive, under_way, done };

// No call tells whether a request is active. But only an inactive one has an empty status.
Progress look_at(MPI_Request request, MPI_Status* status, int& error) {
  MPI_Status seen{};
  int flag = 0;
  error = with_emulation.Request_get_status(request, &flag, &seen);
  if (flag == 0 && error == MPI_SUCCESS) return Progress::under_way;
  bool is_active = error != MPI_SUCCESS || seen.MPI_SOURCE != MPI_ANY_SOURCE || seen.MPI_TAG != MPI_ANY_TAG;
  if (const FoundOperation found = find_operation(request); found.operation != nullptr) {
    is_active = found.is_active;
  } else if (!is_active) {
    internal_calls.Test_cancelled(&seen, &flag);
    is_active = flag != 0;
  }
  if (status != MPI_STATUS_IGNORE) {
    seen.MPI_ERROR = is_active ? status->MPI_ERROR : MPI_SUCCESS;
    *status = seen;
  }
  return is_active ? Progress::done : Progress::inactive;
}

int check_arguments(int count, const MPI_Request* requests, bool has_results) {
  if (count < 0) return raise_error(MPI_ERR_COUNT);
  return has_results && (count == 0 || requests != nullptr) ? MPI_SUCCESS : raise_error(MPI_ERR_ARG);
}

}  // namespace

int get_status_all(int count, const MPI_Request* requests, int* flag, MPI_Status* statuses) {
  int code = check_arguments(count, requests, flag != nullptr);
  if (code != MPI_SUCCESS) return code;
  *flag = 0;
  for (int i = 0, error = 0; i < count; ++i) {
    if (look_at(requests[i], nth(statuses, i), error) == Progress::under_way) return MPI_SUCCESS;
    note_error(error, code, statuses, i, i);
  }
  *flag = 1;
  return code;
}

int get_status_any(int count, const MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
  int error = check_arguments(count, requests, index != nullptr && flag != nullptr);
  if (error != MPI_SUCCESS) return error;
  bool any_active = false;
  for (*index = 0; *index < count; ++*index) {
    MPI_Status seen = status == MPI_STATUS_IGNORE ? MPI_Status{} : *status;
    const Progress progress = look_at(requests[*index], &seen, error);
    any_active |= progress != Progress::inactive;
    if (progress != Progress::done) continue;
    if (status != MPI_STATUS_IGNORE) *status = seen;
    *flag = 1;
    return error;
  }
  *index = MPI_UNDEFINED;
  *flag = any_active ? 0 : 1;
  if (!any_active) look_at(MPI_REQUEST_NULL, status, error);
  return MPI_SUCCESS;
}

int get_status_some(int count, const MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  int code = check_arguments(count, requests, done != nullptr && (count == 0 || indices != nullptr));
  if (code != MPI_SUCCESS) return code;
  bool any_active = false;
  *done = 0;
  for (int i = 0, error = 0; i < count; ++i) {
    MPI_Status seen = statuses == MPI_STATUSES_IGNORE ? MPI_Status{} : statuses[*done];
    const Progress progress = look_at(requests[i], &seen, error);
    any_active |= progress != Progress::inactive;
    if (progress != Progress::done) continue;
    if (statuses != MPI_STATUSES_IGNORE) statuses[*done] = seen;
    note_error(error, code, statuses, *done, *done);
    indices[(*done)++] = i;
  }
  if (!any_active) *done = MPI_UNDEFINED;
  return code;
}

}  // namespace mpimux::requests
