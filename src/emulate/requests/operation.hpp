// An emulated request: several of the back end's, which are all under way once it has started. So it makes
// progress in any call.
#pragma once

#include "emulate/support.hpp"
#include "requests/lifetime.hpp"

namespace mpimux::emulate {

class Operation : public requests::Emulated {
 public:
  explicit Operation(MPI_Comm comm, bool persistent = false) : comm_(comm), persistent_(persistent) {}
  ~Operation() override;

  // Hands the operation to the program.
  static void issue(std::unique_ptr<Operation> operation, MPI_Request* request);

  // Where to put a new part.
  MPI_Request* add_part() { return &parts_.emplace_back(MPI_REQUEST_NULL); }

  int start() final;
  int cancel() final;
  bool is_done() final;
  int describe(MPI_Status* status) const final;

 protected:
  // By default the parts are persistent, and are started.
  virtual void post();
  // False while it waits for something other than its parts.
  virtual bool is_posted() { return true; }
  // After the last part, before the program learns of it.
  virtual void finish(MPI_Status& /*status*/) {}

  std::recursive_mutex mutex_;
  std::vector<MPI_Request> parts_;
  MPI_Comm comm_;
  bool receives_ = false;    // the first part is a receive, whose status is the whole one's
  bool sets_error_ = false;  // in its status, where the standard would leave it alone
  std::size_t hidden_parts_ =
      0;  // so many of the first parts lie on channels, whose errors no handler has seen

 private:
  const bool persistent_;
  bool done_ = false;
  std::size_t parts_done_ = 0;
  int error_ = MPI_SUCCESS;
  MPI_Status status_{};
};

}  // namespace mpimux::emulate
