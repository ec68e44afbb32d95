// The records of the requests that have something attached. Only for this folder.
#pragma once

#include "common/layers.hpp"
#include "requests/lifetime.hpp"

namespace mpimux::requests {

// MPI_Request_free has a route of its own, as it is all that some attachments need.
extern LateRoute every_call, freeing;

struct Record {
  MPI_Request request = MPI_REQUEST_NULL;
  std::unique_ptr<Attachment> attachments;
  std::unique_ptr<Emulated> operation;
  bool is_persistent = false;
  bool needs_every_call = false;
  std::atomic<bool> is_active = false;
  bool is_completion_told = false;  // a query of the status can come before the wait

  Record* next_in_bucket = nullptr;

  // The rest is Claim's.
  bool is_claimed = false;
  int index = 0;  // in the call's array
  Record* next_claimed = nullptr;

  void tell_start();
  void tell_completion();
};

// A quick test without a lock. It may say yes for a request that has no record.
bool may_have_record(const MPI_Request* requests, int count);

// The records of a call's requests, for the time of the call.
//
// The back end may give a completed request's handle to another thread before that call is over. So a claimed
// record is invisible to other calls, and a new attachment to its handle starts a new one.
class Claim {
 public:
  Claim(const MPI_Request* requests, int count);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  // Ends the records whose requests have become null, also if an error handler has thrown.
  ~Claim();

  struct Iterator {
    Record& operator*() const { return *record; }
    void operator++() { record = record->next_claimed; }
    bool operator==(const Iterator&) const = default;
    Record* record;
  };
  // In the order of the array.
  [[nodiscard]] Iterator begin() const { return {first_}; }
  [[nodiscard]] static Iterator end() { return {nullptr}; }
  [[nodiscard]] bool empty() const { return first_ == nullptr; }

 private:
  const MPI_Request* requests_;
  Record* first_ = nullptr;
};

// Keeps a request that the program has freed, until it is done.
void abandon(MPI_Request request);

inline MPI_Status* nth(MPI_Status* statuses, int index) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + index;
}

// Adds one request's error to the result of a call on several, of which `count` have statuses so far.
inline void note_error(int error, int& code, MPI_Status* statuses, int count, int index) {
  if (error != MPI_SUCCESS && code == MPI_SUCCESS) {
    code = MPI_ERR_IN_STATUS;
    for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < count; ++i) statuses[i].MPI_ERROR = MPI_SUCCESS;
  }
  if (code != MPI_SUCCESS && statuses != MPI_STATUSES_IGNORE) statuses[index].MPI_ERROR = error;
}

}  // namespace mpimux::requests
