// An emulated request: several of the back end's, which are all under way once it has started. So it makes
// progress in any call.
//
// The program holds an inactive persistent request of the back end's. That is a valid handle in every
// language and ABI, and the back end's own wait and test calls pass over it.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

class Operation {
 public:
  explicit Operation(bool persistent = false) : persistent_(persistent), active_(!persistent) {}
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  // Hands the operation to the program.
  static void issue(std::unique_ptr<Operation> operation, MPI_Comm comm, MPI_Request* request);
  // Null for a request of the back end's own.
  static Operation* of(MPI_Request request);
  // Those in an array, with their places.
  static std::vector<std::pair<int, Operation*>> among(const MPI_Request* requests, int count);
  // One that is still under way lives on until it is done.
  static void release(MPI_Request* request);

  // Where to put a new part.
  MPI_Request* add_part() { return &parts_.emplace_back(MPI_REQUEST_NULL); }

  void start();
  void cancel();
  bool is_done();
  [[nodiscard]] bool is_active() const { return active_; }
  [[nodiscard]] int error() const { return error_; }
  // For one that is done.
  void describe(MPI_Status* status) const;
  // Also ends it, and returns its error code.
  int complete(MPI_Request* request, MPI_Status* status);

 protected:
  // By default the parts are persistent, and are started.
  virtual void post();
  // False while it waits for something other than its parts.
  virtual bool is_posted() { return true; }
  // After the last part, before the program learns of it.
  virtual void finish(MPI_Status& /*status*/) {}

  std::recursive_mutex mutex_;
  std::vector<MPI_Request> parts_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  bool receives_ = false;    // the first part is a receive, whose status is the whole one's
  bool sets_error_ = false;  // in its status, where the standard would leave it alone

 private:
  void free_parts();

  const bool persistent_;
  std::atomic<bool> active_;
  bool done_ = false;
  std::size_t parts_done_ = 0;
  int error_ = MPI_SUCCESS;
  MPI_Status status_{};
};

// The calls that take requests, once there is an emulated one.
extern Dormant waiting;

}  // namespace mpimux::emulate
