// Lets emulated requests mix with the back end's in every call that takes requests.
#include <algorithm>

#include "emulate/operation.hpp"

namespace mpimux::emulate {

Dormant waiting;

namespace {

using Found = std::vector<std::pair<int, Operation*>>;

Found active_among(const MPI_Request* requests, int count) {
  Found found = Operation::among(requests, count);
  std::erase_if(found, [](const auto& each) { return !each.second->is_active(); });
  return found;
}

Operation* active(const MPI_Request* request) {
  Operation* operation = request == nullptr ? nullptr : Operation::of(*request);
  return operation != nullptr && operation->is_active() ? operation : nullptr;
}

MPI_Status* nth(MPI_Status* statuses, int index) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + index;
}

// Adds one request's error to the result of a call that completes several, of which `count` have statuses so
// far.
void note(int error, int& code, MPI_Status* statuses, int count, int index) {
  if (error != MPI_SUCCESS && code == MPI_SUCCESS) {
    code = MPI_ERR_IN_STATUS;
    for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < count; ++i) statuses[i].MPI_ERROR = MPI_SUCCESS;
  }
  if (code != MPI_SUCCESS && statuses != MPI_STATUSES_IGNORE) statuses[index].MPI_ERROR = error;
}

// The back end's call has given an empty status for each of them.
int complete_all(const Found& found, int code, int count, MPI_Request* requests, MPI_Status* statuses) {
  if (code != MPI_SUCCESS && code != MPI_ERR_IN_STATUS) return code;
  for (const auto& [index, operation] : found)
    note(operation->complete(requests + index, nth(statuses, index)), code, statuses, count, index);
  return code;
}

bool all_done(const Found& found) {
  return std::all_of(found.begin(), found.end(), [](const auto& each) { return each.second->is_done(); });
}

int test_any(const Found& found, int count, MPI_Request* requests, int* index, int* flag,
             MPI_Status* status) {
  require_pointers(index, flag);
  for (const auto& [place, operation] : found) {
    if (!operation->is_done()) continue;
    *flag = 1;
    *index = place;
    return operation->complete(requests + place, status);
  }
  const int code = native.Testany(count, requests, index, flag, status);
  if (*index == MPI_UNDEFINED) *flag = 0;
  return code;
}

int test_some(const Found& found, int count, MPI_Request* requests, int* done, int* indices,
              MPI_Status* statuses) {
  int code = native.Testsome(count, requests, done, indices, statuses);
  if (code != MPI_SUCCESS && code != MPI_ERR_IN_STATUS) return code;
  *done = std::max(*done, 0);
  for (const auto& [index, operation] : found) {
    if (!operation->is_done()) continue;
    note(operation->complete(requests + index, nth(statuses, *done)), code, statuses, *done, *done);
    indices[(*done)++] = index;
  }
  return code;
}

void wrap_single_calls() {
  waiting.wrap(self.Start, [](auto next, MPI_Request* request) {
    Operation* operation = request == nullptr ? nullptr : Operation::of(*request);
    return operation == nullptr ? next(request) : (operation->start(), MPI_SUCCESS);
  });
  waiting.wrap(self.Request_free, [](auto next, MPI_Request* request) {
    return request == nullptr || Operation::of(*request) == nullptr
               ? next(request)
               : (Operation::release(request), MPI_SUCCESS);
  });
  waiting.wrap(self.Cancel, [](auto next, MPI_Request* request) {
    Operation* operation = active(request);
    return operation == nullptr ? next(request) : (operation->cancel(), MPI_SUCCESS);
  });
  waiting.wrap(self.Wait, [](auto next, MPI_Request* request, MPI_Status* status) {
    Operation* operation = active(request);
    if (operation == nullptr) return next(request, status);
    while (!operation->is_done()) continue;
    return operation->complete(request, status);
  });
  waiting.wrap(self.Test, [](auto next, MPI_Request* request, int* flag, MPI_Status* status) {
    Operation* operation = active(request);
    if (operation == nullptr || flag == nullptr) return next(request, flag, status);
    *flag = operation->is_done() ? 1 : 0;
    return *flag != 0 ? operation->complete(request, status) : MPI_SUCCESS;
  });
  waiting.wrap(self.Request_get_status, [](auto next, MPI_Request request, int* flag, MPI_Status* status) {
    Operation* operation = active(&request);
    if (operation == nullptr || flag == nullptr) return next(request, flag, status);
    *flag = operation->is_done() ? 1 : 0;
    return *flag != 0 ? (operation->describe(status), operation->error()) : MPI_SUCCESS;
  });
}

void wrap_array_calls() {
  waiting.wrap(self.Startall, [](auto next, int count, MPI_Request* requests) {
    if (Operation::among(requests, count).empty()) return check(next(count, requests));
    for (int i = 0; i < count; ++i) check(self.Start(requests + i));
  });
  waiting.wrap(self.Waitall, [](auto next, int count, MPI_Request* requests, MPI_Status* statuses) {
    const Found found = active_among(requests, count);
    for (const auto& each : found) {
      while (!each.second->is_done()) continue;
    }
    return complete_all(found, next(count, requests, statuses), count, requests, statuses);
  });
  waiting.wrap(self.Testall, [](auto next, int count, MPI_Request* requests, int* flag,
                                MPI_Status* statuses) {
    const Found found = active_among(requests, count);
    if (flag != nullptr && !all_done(found)) return *flag = 0, MPI_SUCCESS;
    const int code = next(count, requests, flag, statuses);
    return code == MPI_SUCCESS && *flag == 0 ? code : complete_all(found, code, count, requests, statuses);
  });
  waiting.wrap(self.Testany,
               [](auto next, int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
                 const Found found = active_among(requests, count);
                 return found.empty() ? next(count, requests, index, flag, status)
                                      : test_any(found, count, requests, index, flag, status);
               });
  waiting.wrap(self.Waitany, [](auto next, int count, MPI_Request* requests, int* index, MPI_Status* status) {
    const Found found = active_among(requests, count);
    if (found.empty()) return check(next(count, requests, index, status));
    for (int flag = 0; flag == 0;) check(test_any(found, count, requests, index, &flag, status));
  });
  waiting.wrap(self.Testsome, [](auto next, int count, MPI_Request* requests, int* done, int* indices,
                                 MPI_Status* statuses) {
    const Found found = active_among(requests, count);
    return found.empty() ? next(count, requests, done, indices, statuses)
                         : test_some(found, count, requests, done, indices, statuses);
  });
  waiting.wrap(self.Waitsome, [](auto next, int count, MPI_Request* requests, int* done, int* indices,
                                 MPI_Status* statuses) {
    const Found found = active_among(requests, count);
    if (found.empty()) return check(next(count, requests, done, indices, statuses));
    do {
      check(test_some(found, count, requests, done, indices, statuses));
    } while (*done == 0);
  });
}

enum class Progress { inactive, under_way, done };

// No call tells whether a request is active. But only an inactive one has an empty status.
Progress look_at(MPI_Request request, MPI_Status* status, int& error) {
  MPI_Status seen{};
  int flag = 0;
  error = self.Request_get_status(request, &flag, &seen);
  if (flag == 0 && error == MPI_SUCCESS) return Progress::under_way;
  if (status != MPI_STATUS_IGNORE) {
    seen.MPI_ERROR = status->MPI_ERROR;
    *status = seen;
  }
  if (const Operation* operation = Operation::of(request))
    return operation->is_active() ? Progress::done : Progress::inactive;
  const bool empty = seen.MPI_SOURCE == MPI_ANY_SOURCE && seen.MPI_TAG == MPI_ANY_TAG &&
                     result_of<int>(own.Test_cancelled, &seen) == 0;
  return empty && error == MPI_SUCCESS ? Progress::inactive : Progress::done;
}

void require_requests(int count, const MPI_Request* requests) {
  require(count >= 0, MPI_ERR_COUNT);
  require(count == 0 || requests != nullptr, MPI_ERR_ARG);
}

void supply_status_queries() {
  define(self.Request_get_status_all,
         [](int count, const MPI_Request* requests, int* flag, MPI_Status* statuses) {
           require_requests(count, requests);
           require_pointers(flag);
           int code = MPI_SUCCESS;
           for (int i = 0, error = 0; i < count; ++i) {
             if (look_at(requests[i], nth(statuses, i), error) == Progress::under_way)
               return *flag = 0, MPI_SUCCESS;
             note(error, code, statuses, i, i);
           }
           return *flag = 1, code;
         });
  define(self.Request_get_status_any,
         [](int count, const MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
           require_requests(count, requests);
           require_pointers(index, flag);
           int error = MPI_SUCCESS;
           *flag = 1;
           for (*index = 0; *index < count; ++*index) {
             const Progress progress = look_at(requests[*index], status, error);
             if (progress == Progress::done) return *flag = 1, error;
             if (progress == Progress::under_way) *flag = 0;
           }
           *index = MPI_UNDEFINED;
           if (*flag != 0) look_at(MPI_REQUEST_NULL, status, error);
           return MPI_SUCCESS;
         });
  define(self.Request_get_status_some,
         [](int count, const MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
           require_requests(count, requests);
           require(done != nullptr && (count == 0 || indices != nullptr), MPI_ERR_ARG);
           int code = MPI_SUCCESS;
           bool any_active = false;
           *done = 0;
           for (int i = 0, error = 0; i < count; ++i) {
             const Progress progress = look_at(requests[i], nth(statuses, *done), error);
             any_active |= progress != Progress::inactive;
             if (progress != Progress::done) continue;
             note(error, code, statuses, *done, *done);
             indices[(*done)++] = i;
           }
           if (!any_active) *done = MPI_UNDEFINED;
           return code;
         });
}

}  // namespace

void supply_waiting() {
  supply_status_queries();
  if (!lacks(self.Buffer_flush) && !surroundings().has_hollow_requests) return;
  wrap_single_calls();
  wrap_array_calls();
}

}  // namespace mpimux::emulate
