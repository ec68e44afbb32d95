// The back end's MPI_Request_get_status completes a persistent request, whose status is then lost. So mpimux
// takes such a request over, and keeps its status for the call that is meant to complete it.
#include "emulate/support.hpp"
#include "requests/lifetime.hpp"

namespace mpimux::emulate {
namespace {

class TakenOver : public requests::Emulated {
 public:
  TakenOver(MPI_Request request, const MPI_Status& status, int error)
      : request_(request), status_(status), error_(error) {}

  int start() override {
    done_ = 0;
    return back_end.Start(&request_);
  }
  int cancel() override { return done_ != 0 ? MPI_SUCCESS : back_end.Cancel(&request_); }
  bool is_done() override {
    if (done_ == 0) error_ = back_end.Test(&request_, &done_, &status_);
    return done_ != 0;
  }
  int describe(MPI_Status* status) const override {
    requests::copy_status(status_, status);
    return error_;
  }

 private:
  MPI_Request request_;
  MPI_Status status_;
  int error_;
  int done_ = 1;
};

bool is_empty(const MPI_Status& status) {
  return status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG &&
         result_of<int>(back_end.Test_cancelled, &status) == 0;
}

}  // namespace

void keep_queried_statuses() {
  wrap(Stage::repair, with_emulation.Request_get_status,
       [](auto next, MPI_Request request, int* flag, MPI_Status* status) {
         MPI_Status first{};
         const int code = next(request, flag, &first);
         if (flag == nullptr || *flag == 0) return code;
         if (is_empty(first)) return next(request, flag, status);
         requests::copy_status(first, status);
         if (MPI_Status again{}; next(request, flag, &again) == MPI_SUCCESS && is_empty(again))
           requests::attach_operation(request, requests::Sort::persistent, true,
                                      std::make_unique<TakenOver>(request, first, code));
         return code;
       });
}

}  // namespace mpimux::emulate
