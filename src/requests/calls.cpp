// The calls that start, complete or free requests, for those with something attached. Emulated requests mix
// with the back end's in all of them.
#include <algorithm>
#include <utility>

#include "common/raise.hpp"
#include "requests/records.hpp"

namespace mpimux::requests {
namespace {

Table below;

bool is_emulated(const Record& record) { return record.operation != nullptr && record.is_active; }

bool has_emulated(const Claim& claim) {
  for (const Record& record : claim) {
    if (is_emulated(record)) return true;
  }
  return false;
}

bool are_emulated_done(const Claim& claim) {
  for (const Record& record : claim) {
    if (is_emulated(record) && !record.operation->is_done()) return false;
  }
  return true;
}

bool has_results(int code) { return code == MPI_SUCCESS || code == MPI_ERR_IN_STATUS; }

void note_completion(Record& record) {
  record.tell_completion();
  record.is_active = false;
}

// For one that is done. Returns its error code.
int complete_emulated(Record& record, MPI_Request* requests, MPI_Status* status) {
  const int error = record.operation->describe(status);
  note_completion(record);
  if (!record.is_persistent) below.Request_free(requests + record.index);
  return error;
}

// The back end's requests at these places have completed.
void note_completions(const Claim& claim, std::vector<int> indices) {
  std::sort(indices.begin(), indices.end());
  for (Record& record : claim) {
    if (std::binary_search(indices.begin(), indices.end(), record.index)) note_completion(record);
  }
}

// After the back end has completed all of its own, and has given an empty status for each emulated one.
int complete_all(const Claim& claim, int code, int count, MPI_Request* requests, MPI_Status* statuses) {
  if (!has_results(code)) return code;
  const bool partly = code == MPI_ERR_IN_STATUS;
  for (Record& record : claim) {
    const int index = record.index;
    if (is_emulated(record)) {
      note_error(complete_emulated(record, requests, nth(statuses, index)), code, statuses, count, index);
    } else if (!partly || requests[index] == MPI_REQUEST_NULL ||
               (statuses != MPI_STATUSES_IGNORE && statuses[index].MPI_ERROR != MPI_ERR_PENDING)) {
      note_completion(record);
    }
  }
  return code;
}

int test_any(const Claim& claim, int count, MPI_Request* requests, int* index, int* flag,
             MPI_Status* status) {
  for (Record& record : claim) {
    if (!is_emulated(record) || !record.operation->is_done()) continue;
    *flag = 1;
    *index = record.index;
    return complete_emulated(record, requests, status);
  }
  *index = MPI_UNDEFINED;
  const int code = below.Testany(count, requests, index, flag, status);
  if (*index != MPI_UNDEFINED) note_completions(claim, {*index});
  if (*index == MPI_UNDEFINED && has_emulated(claim)) *flag = 0;
  return code;
}

int test_some(const Claim& claim, int count, MPI_Request* requests, int* done, int* indices,
              MPI_Status* statuses) {
  int code = below.Testsome(count, requests, done, indices, statuses);
  if (!has_results(code)) return code;
  if (*done > 0) note_completions(claim, {indices, indices + *done});
  for (Record& record : claim) {
    if (!is_emulated(record)) continue;
    *done = std::max(*done, 0);
    if (!record.operation->is_done()) continue;
    note_error(complete_emulated(record, requests, nth(statuses, *done)), code, statuses, *done, *done);
    indices[(*done)++] = record.index;
  }
  return code;
}

int start(MPI_Request* request) {
  if (!may_have_record(request, 1)) return below.Start(request);
  const Claim claim(request, 1);
  if (claim.empty()) return below.Start(request);
  Record& record = *claim.begin();
  if (is_emulated(record)) return raise_error(MPI_ERR_REQUEST);
  record.tell_start();
  // Before the start, since another thread may at once mark a partition ready.
  record.is_active = true;
  const int code = record.operation != nullptr ? record.operation->start() : below.Start(request);
  if (code != MPI_SUCCESS) record.is_active = false;
  return code;
}

int start_all(int count, MPI_Request* requests) {
  if (!may_have_record(requests, count)) return below.Startall(count, requests);
  int code = MPI_SUCCESS;
  for (int i = 0; i < count && code == MPI_SUCCESS; ++i) code = start(requests + i);
  return code;
}

int cancel(MPI_Request* request) {
  const FoundOperation found = request == nullptr ? FoundOperation{} : find_operation(*request);
  return found.operation != nullptr && found.is_active ? found.operation->cancel() : below.Cancel(request);
}

int free_request(MPI_Request* request) {
  if (!may_have_record(request, 1)) return below.Request_free(request);
  {
    const Claim claim(request, 1);
    if (claim.empty()) return below.Request_free(request);
    Record& record = *claim.begin();
    int done = record.is_active ? 0 : 1;
    if (is_emulated(record)) {
      done = record.operation->is_done() ? 1 : 0;
    } else if (record.is_active) {
      back_end.Request_get_status(*request, &done, MPI_STATUS_IGNORE);
    }
    if (done != 0) {
      note_completion(record);
      return below.Request_free(request);
    }
    for (const Attachment* each = record.attachments.get(); each != nullptr; each = each->next.get()) {
      if (!each->needs_completion()) continue;
      explain(
          "MPI_Request_free would lose data that go to a copy of an array section. Wait for the request.");
      return raise_error(MPI_ERR_REQUEST);
    }
  }
  abandon(std::exchange(*request, MPI_REQUEST_NULL));
  return MPI_SUCCESS;
}

int get_status(MPI_Request request, int* flag, MPI_Status* status) {
  if (flag == nullptr || !may_have_record(&request, 1))
    return below.Request_get_status(request, flag, status);
  const auto [operation, is_active, has_attachments] = find_operation(request);
  int code = MPI_SUCCESS;
  if (operation == nullptr || !is_active) {
    code = below.Request_get_status(request, flag, status);
  } else {
    *flag = operation->is_done() ? 1 : 0;
    if (*flag != 0) code = operation->describe(status);
  }
  // Claimed no sooner and no more often than needed, since another thread may be about to wait for it.
  if (*flag != 0 && has_attachments) {
    for (Record& record : Claim(&request, 1)) record.tell_completion();
  }
  return code;
}

// MPI_Wait has no flag.
template <class Call>
int complete_one(MPI_Request* request, int* flag, MPI_Status* status, Call call_below) {
  if (!may_have_record(request, 1)) return call_below();
  const Claim claim(request, 1);
  if (claim.empty()) return call_below();
  Record& record = *claim.begin();
  if (!is_emulated(record)) {
    const int code = call_below();
    if (flag == nullptr || *flag != 0) note_completion(record);
    return code;
  }
  while (!record.operation->is_done()) {
    if (flag == nullptr) continue;
    *flag = 0;
    return MPI_SUCCESS;
  }
  if (flag != nullptr) *flag = 1;
  return complete_emulated(record, request, status);
}

int wait(MPI_Request* request, MPI_Status* status) {
  return complete_one(request, nullptr, status, [&] { return below.Wait(request, status); });
}

int test(MPI_Request* request, int* flag, MPI_Status* status) {
  const auto call_below = [&] { return below.Test(request, flag, status); };
  return flag == nullptr ? call_below() : complete_one(request, flag, status, call_below);
}

int wait_all(int count, MPI_Request* requests, MPI_Status* statuses) {
  if (!may_have_record(requests, count)) return below.Waitall(count, requests, statuses);
  const Claim claim(requests, count);
  for (const Record& record : claim) {
    while (is_emulated(record) && !record.operation->is_done()) continue;
  }
  return complete_all(claim, below.Waitall(count, requests, statuses), count, requests, statuses);
}

int test_all(int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  if (flag == nullptr || !may_have_record(requests, count))
    return below.Testall(count, requests, flag, statuses);
  const Claim claim(requests, count);
  *flag = 0;
  if (!are_emulated_done(claim)) return MPI_SUCCESS;
  const int code = below.Testall(count, requests, flag, statuses);
  return code == MPI_SUCCESS && *flag == 0 ? code : complete_all(claim, code, count, requests, statuses);
}

int test_any(int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
  if (index == nullptr || flag == nullptr || !may_have_record(requests, count))
    return below.Testany(count, requests, index, flag, status);
  return test_any(Claim(requests, count), count, requests, index, flag, status);
}

int wait_any(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  if (index == nullptr || !may_have_record(requests, count))
    return below.Waitany(count, requests, index, status);
  const Claim claim(requests, count);
  int code = MPI_SUCCESS;
  for (int flag = 0; flag == 0 && code == MPI_SUCCESS;)
    code = test_any(claim, count, requests, index, &flag, status);
  return code;
}

int test_some(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  if (!may_have_record(requests, count)) return below.Testsome(count, requests, done, indices, statuses);
  return test_some(Claim(requests, count), count, requests, done, indices, statuses);
}

int wait_some(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  if (!may_have_record(requests, count)) return below.Waitsome(count, requests, done, indices, statuses);
  const Claim claim(requests, count);
  int code = MPI_SUCCESS;
  do {
    code = test_some(claim, count, requests, done, indices, statuses);
  } while (code == MPI_SUCCESS && *done == 0);
  return code;
}

template <class Entry>
void watch(Entry& entry, std::type_identity_t<Entry> watcher, const LateRoute& route = every_call) {
  const Function function = function_at(entry);
  add_layer({function, Stage::requests, address_of(watcher), &below[function], &route});
}

}  // namespace

void add_layers() {
  watch(with_emulation.Request_free, free_request, freeing);
  watch(with_emulation.Start, start);
  watch(with_emulation.Startall, start_all);
  watch(with_emulation.Cancel, cancel);
  watch(with_emulation.Wait, wait);
  watch(with_emulation.Waitall, wait_all);
  watch(with_emulation.Waitany, wait_any);
  watch(with_emulation.Waitsome, wait_some);
  watch(with_emulation.Test, test);
  watch(with_emulation.Testall, test_all);
  watch(with_emulation.Testany, test_any);
  watch(with_emulation.Testsome, test_some);
  watch(with_emulation.Request_get_status, get_status);
  watch(with_emulation.Request_get_status_all, get_status_all);
  watch(with_emulation.Request_get_status_any, get_status_any);
  watch(with_emulation.Request_get_status_some, get_status_some);
}

}  // namespace mpimux::requests
