// Follows requests: that each is started, completed and freed in order.
#pragma once

#include "wrappers/check/call.hpp"
#include "wrappers/saved_requests.hpp"

namespace mpimux::check {

struct Request;

void add_request(MPI_Request request, Operation& operation);
// Tells the analysis, unless the message has gone its way all the same.
void note_failure(const Operation& operation, int code);

// A call that starts, tests, waits for or frees requests. It lives in the generated function.
class Completion {
 public:
  enum class Action : std::uint8_t { waits_for_all, waits_for_any, tests, looks, starts, frees };

  // The call's results. Without any of the first three, all are complete.
  struct Results {
    const int *flag = nullptr, *count = nullptr, *indices = nullptr;
  };

  Completion(Call& call, Action action, int count, const MPI_Request* requests,
             Results results = {nullptr, nullptr, nullptr}, MPI_Status** statuses = nullptr);
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;

  void finish(int code);

 private:
  // The one that the call was given at that place. Both are null unless it is live.
  [[nodiscard]] std::pair<Request*, Operation*> given_at(int index) const;
  void prepare(MPI_Request request);
  void complete(int index, const MPI_Status* status);
  void finish_after_failure(int code);

  Call& call_;
  Action action_;
  const MPI_Request* requests_;
  Results results_;
  const MPI_Status* statuses_ = nullptr;
  bool has_shared_request_ = false;
  record::Room room_for_requests_, room_for_statuses_, room_for_serials_;
  std::uint64_t* serials_ = nullptr;  // of the operations, where threads may race
  record::SavedRequests before_;
};

void cancels(Call& call, const MPI_Request* request);

// At MPI_Finalize.
void report_open_requests();

}  // namespace mpimux::check
