// Partitioned communication, as one message that leaves when its last partition is ready. The standard
// promises no partition's arrival before that (MPI 5.0, section 4.2.2).
#include "dispatch/lengths.hpp"
#include "emulate/channels.hpp"
#include "emulate/operation.hpp"

namespace mpimux::emulate {
namespace {

class Partitioned : public Operation {
 public:
  Partitioned(bool sends, int partitions, int peer, int tag)
      : Operation(true), partitions_(partitions), peer_(peer), tag_(tag) {
    receives_ = !sends;
    sets_error_ = true;  // as in MPICH, on which programs rely
  }

  static Partitioned& of(MPI_Request request, bool sends) {
    auto* found = dynamic_cast<Partitioned*>(Operation::of(request));
    require(found != nullptr && found->receives_ != sends, MPI_ERR_REQUEST);
    return *found;
  }

  void require_partition(int partition) const {
    require(partition >= 0 && partition < partitions_, MPI_ERR_ARG, comm_);
  }

  void mark_ready(int partition) {
    const std::lock_guard lock(mutex_);
    require(is_active(), MPI_ERR_REQUEST, comm_);
    require_partition(partition);
    require(!ready_[partition], MPI_ERR_ARG, comm_);
    ready_[partition] = true;
    if (--unready_ == 0) Operation::post();
  }

 private:
  void post() override {
    unready_ = receives_ ? 0 : partitions_;
    ready_.assign(unready_, false);
    if (unready_ == 0) Operation::post();
  }
  bool is_posted() override { return unready_ == 0; }
  void finish(MPI_Status& status) override {
    if (!receives_ || peer_ == MPI_PROC_NULL) return;
    status.MPI_SOURCE = peer_;
    status.MPI_TAG = tag_;
  }

  int partitions_, peer_, tag_;
  int unready_ = 0;
  std::vector<bool> ready_;
};

template <auto make_part>
constexpr auto initialise = [](auto* buffer, int partitions, MPI_Count count, MPI_Datatype type, int peer,
                               int tag, MPI_Comm comm, MPI_Info, MPI_Request* request) {
  constexpr bool sends = std::is_const_v<std::remove_pointer_t<decltype(buffer)>>;
  MPI_Count total = 0;
  require(comm != MPI_COMM_NULL, MPI_ERR_COMM);
  require(partitions >= 0 && request != nullptr, MPI_ERR_ARG, comm);
  require(count >= 0 && !__builtin_mul_overflow(count, partitions, &total), MPI_ERR_COUNT, comm);
  require(type != MPI_DATATYPE_NULL, MPI_ERR_TYPE, comm);
  require(peer == MPI_PROC_NULL || (peer >= 0 && peer < length::peers(comm)), MPI_ERR_RANK, comm);
  const Channel channel = next_channel(comm, peer, tag, sends);
  auto operation = std::make_unique<Partitioned>(sends, partitions, peer, tag);
  check(
      (self.*make_part)(buffer, total, type, channel.peer, channel.tag, channel.comm, operation->add_part()));
  Operation::issue(std::move(operation), comm, request);
};

}  // namespace

void supply_partitioned() {
  define(self.Psend_init, initialise<&Table::Send_init_c>);
  define(self.Precv_init, initialise<&Table::Recv_init_c>);
  // Vendors give these an MPI_Count and no twin.
  if_lacking(self.Psend_init_c, self.Psend_init);
  if_lacking(self.Precv_init_c, self.Precv_init);
  define(self.Pready,
         [](int partition, MPI_Request request) { Partitioned::of(request, true).mark_ready(partition); });
  define(self.Pready_range, [](int low, int high, MPI_Request request) {
    Partitioned& operation = Partitioned::of(request, true);
    operation.require_partition(high);
    for (int partition = low; partition <= high; ++partition) operation.mark_ready(partition);
  });
  define(self.Pready_list, [](int length, const int* partitions, MPI_Request request) {
    Partitioned& operation = Partitioned::of(request, true);
    require(length == 0 || (length > 0 && partitions != nullptr), MPI_ERR_ARG);
    for (int i = 0; i < length; ++i) operation.mark_ready(partitions[i]);
  });
  define(self.Parrived, [](MPI_Request request, int partition, int* flag) {
    require_pointers(flag);
    *flag = 1;
    if (request == MPI_REQUEST_NULL) return;
    Partitioned& operation = Partitioned::of(request, false);
    operation.require_partition(partition);
    if (operation.is_active() && !operation.is_done()) *flag = 0;
  });
}

}  // namespace mpimux::emulate
