// Partitioned communication, as one message that leaves when its last partition is ready. The standard
// promises no partition's arrival before that (MPI 5.0, section 4.2.2).
#include "common/lengths.hpp"
#include "emulate/communicators/channel_matching.hpp"
#include "emulate/requests/operation.hpp"

namespace mpimux::emulate {
namespace {

class Partitioned : public Operation {
 public:
  Partitioned(bool sends, const void* buffer, int partitions, MPI_Count total, MPI_Datatype type, int peer,
              int tag, MPI_Comm comm)
      : Operation(comm, true),
        channel_(comm, peer, tag, sends),
        partitions_(partitions),
        peer_(peer),
        tag_(tag) {
    receives_ = !sends;
    sets_error_ = true;  // as in MPICH, on which programs rely
    hidden_parts_ = 1;
    channel_.prepare(buffer, total, type, add_part());
  }

  static Partitioned& of(MPI_Request request, bool sends) {
    auto* found = dynamic_cast<Partitioned*>(requests::find_operation(request).operation);
    require(found != nullptr && found->receives_ != sends, MPI_ERR_REQUEST);
    return *found;
  }

  void require_partition(int partition) const {
    require(partition >= 0 && partition < partitions_, MPI_ERR_ARG, comm_);
  }

  void mark_ready(int partition) {
    const std::lock_guard lock(mutex_);
    require(unready_ > 0, MPI_ERR_REQUEST, comm_);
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

  Channel channel_;
  int partitions_, peer_, tag_;
  int unready_ = 0;
  std::vector<bool> ready_;
};

constexpr auto initialise = [](auto* buffer, int partitions, MPI_Count count, MPI_Datatype type, int peer,
                               int tag, MPI_Comm comm, MPI_Info, MPI_Request* request) {
  constexpr bool sends = std::is_const_v<std::remove_pointer_t<decltype(buffer)>>;
  MPI_Count total = 0;
  require(comm != MPI_COMM_NULL, MPI_ERR_COMM);
  require(partitions >= 0 && request != nullptr, MPI_ERR_ARG, comm);
  require(count >= 0 && !__builtin_mul_overflow(count, partitions, &total), MPI_ERR_COUNT, comm);
  require(type != MPI_DATATYPE_NULL, MPI_ERR_TYPE, comm);
  require(peer == MPI_PROC_NULL || (peer >= 0 && peer < length::peers(comm)), MPI_ERR_RANK, comm);
  require(tag >= 0, MPI_ERR_TAG, comm);
  Operation::issue(std::make_unique<Partitioned>(sends, buffer, partitions, total, type, peer, tag, comm),
                   request);
};

}  // namespace

void supply_partitioned() {
  define(with_emulation.Psend_init, initialise);
  define(with_emulation.Precv_init, initialise);
  // Vendors give these an MPI_Count and no twin.
  define_as<&Table::Psend_init>(with_emulation.Psend_init_c);
  define_as<&Table::Precv_init>(with_emulation.Precv_init_c);
  define(with_emulation.Pready,
         [](int partition, MPI_Request request) { Partitioned::of(request, true).mark_ready(partition); });
  define(with_emulation.Pready_range, [](int low, int high, MPI_Request request) {
    Partitioned& operation = Partitioned::of(request, true);
    operation.require_partition(high);
    for (int partition = low; partition <= high; ++partition) operation.mark_ready(partition);
  });
  define(with_emulation.Pready_list, [](int length, const int* partitions, MPI_Request request) {
    Partitioned& operation = Partitioned::of(request, true);
    require(length == 0 || (length > 0 && partitions != nullptr), MPI_ERR_ARG);
    for (int i = 0; i < length; ++i) operation.mark_ready(partitions[i]);
  });
  define(with_emulation.Parrived, [](MPI_Request request, int partition, int* flag) {
    require_pointers(flag);
    *flag = 1;
    if (request == MPI_REQUEST_NULL) return;
    Partitioned& operation = Partitioned::of(request, false);
    operation.require_partition(partition);
    if (requests::find_operation(request).is_active && !operation.is_done()) *flag = 0;
  });
}

}  // namespace mpimux::emulate
