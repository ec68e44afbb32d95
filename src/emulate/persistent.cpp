// Persistent collectives: each start is the nonblocking call.
#include <map>
#include <tuple>

#include "dispatch/lengths.hpp"
#include "emulate/operation.hpp"

namespace mpimux::emulate {
namespace {

Dormant freeing;

// A program may free a datatype or an operator that a request still needs. Then that is put off.
template <class Handle, auto free>
class Held {
 public:
  explicit Held(Handle handle) : handle_(handle) {
    const std::lock_guard lock(the<All>().mutex);
    ++the<All>().uses[handle].holders;
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    std::unique_lock lock(the<All>().mutex);
    if (--the<All>().uses[handle_].holders > 0) return;
    const int frees = the<All>().uses.extract(handle_).mapped().frees;
    lock.unlock();
    for (int i = 0; i < frees; ++i) (native.*free)(&(copy_ = handle_));
  }

  static void put_off_frees() {
    freeing.wrap(self.*free, [](auto next, Handle* handle) {
      std::unique_lock lock(the<All>().mutex);
      const auto found = handle == nullptr ? the<All>().uses.end() : the<All>().uses.find(*handle);
      if (found == the<All>().uses.end()) return lock.unlock(), next(handle);
      ++found->second.frees;
      if constexpr (std::is_same_v<Handle, MPI_Op>) {
        *handle = MPI_OP_NULL;
      } else {
        *handle = MPI_DATATYPE_NULL;
      }
      return MPI_SUCCESS;
    });
  }

 private:
  struct All {
    struct Use {
      int holders = 0, frees = 0;
    };
    std::mutex mutex;
    std::map<Handle, Use> uses;
  };

  Handle handle_, copy_{};
};

using HeldType = Held<MPI_Datatype, &Table::Type_free>;
using HeldOp = Held<MPI_Op, &Table::Op_free>;

// Ranks may start their requests in different orders (MPI 5.0, section 6.13), so each has its own
// communicator.
class Collective : public Operation {
 public:
  using Post = std::function<int(MPI_Comm, MPI_Request*)>;

  Collective(MPI_Comm comm, bool among_neighbours, Post post)
      : Operation(true), post_(std::move(post)), among_neighbours_(among_neighbours) {
    // Only a duplicate keeps the topology, but it also runs the program's attribute callbacks.
    check(among_neighbours ? own.Comm_dup(comm, &private_) : own.Comm_split(comm, 0, 0, &private_));
    add_part();
    freeing.wake();
  }
  ~Collective() override { own.Comm_free(&private_); }

  void hold(MPI_Datatype type) { held_.push_back(std::make_shared<HeldType>(type)); }
  void hold(MPI_Op op) { held_.push_back(std::make_shared<HeldOp>(op)); }
  void hold(const void* sendbuf) { sendbuf_ = sendbuf; }
  void hold(const MPI_Datatype* types) {
    const bool sent = arrays_seen_++ == 0;
    const int count = among_neighbours_ ? (sent ? length::out_degree(private_) : length::in_degree(private_))
                                        : length::peers_unless_in_place(private_, sent ? sendbuf_ : nullptr);
    for (int i = 0; types != nullptr && i < count; ++i) hold(types[i]);
  }
  template <class Other>
  void hold(Other /*argument*/) {}

 private:
  void post() override { check(post_(private_, parts_.data())); }

  Post post_;
  bool among_neighbours_;
  MPI_Comm private_ = MPI_COMM_NULL;
  std::vector<std::shared_ptr<void>> held_;
  const void* sendbuf_ = nullptr;
  int arrays_seen_ = 0;
};

// Keeps a request of the back end's out of its calls that take several.
template <class... Arguments>
void shield(int (*&entry)(Arguments...), auto /*tag*/) {
  wrap(entry, [](auto next, Arguments... arguments) {
    const std::tuple all{arguments...};
    check(next(arguments...));
    auto operation = std::make_unique<Operation>(true);
    *operation->add_part() = *std::get<MPI_Request*>(all);
    Operation::issue(std::move(operation), std::get<MPI_Comm>(all), std::get<MPI_Request*>(all));
  });
}

// The arguments end with a communicator, an info and a request.
template <auto nonblocking, bool among_neighbours = false, class... Arguments>
void supply_one(int (*&entry)(Arguments...), auto&... large_twin) {
  if (!lacks(entry)) {
    constexpr auto tag = [] {};
    if (surroundings().has_hollow_requests) (shield(entry, tag), ..., shield(large_twin, tag));
    return;
  }
  define(entry, [](Arguments... arguments) {
    const std::tuple all{arguments...};
    [&]<std::size_t... leading>(std::index_sequence<leading...>) {
      MPI_Comm comm = std::get<MPI_Comm>(all);
      auto operation =
          std::make_unique<Collective>(comm, among_neighbours, [=](MPI_Comm own_comm, MPI_Request* part) {
            return (self.*nonblocking)(std::get<leading>(all)..., own_comm, part);
          });
      (operation->hold(std::get<leading>(all)), ...);
      Operation::issue(std::move(operation), comm, std::get<MPI_Request*>(all));
    }
    (std::make_index_sequence<sizeof...(Arguments) - 3>{});
  });
}

}  // namespace

void supply_persistent_collectives() {
  if (lacks(self.Barrier_init)) {
    HeldType::put_off_frees();
    HeldOp::put_off_frees();
  }
  supply_one<&Table::Iallgather>(self.Allgather_init, self.Allgather_init_c);
  supply_one<&Table::Iallgatherv>(self.Allgatherv_init, self.Allgatherv_init_c);
  supply_one<&Table::Iallreduce>(self.Allreduce_init, self.Allreduce_init_c);
  supply_one<&Table::Ialltoall>(self.Alltoall_init, self.Alltoall_init_c);
  supply_one<&Table::Ialltoallv>(self.Alltoallv_init, self.Alltoallv_init_c);
  supply_one<&Table::Ialltoallw>(self.Alltoallw_init, self.Alltoallw_init_c);
  supply_one<&Table::Ibarrier>(self.Barrier_init);
  supply_one<&Table::Ibcast>(self.Bcast_init, self.Bcast_init_c);
  supply_one<&Table::Iexscan>(self.Exscan_init, self.Exscan_init_c);
  supply_one<&Table::Igather>(self.Gather_init, self.Gather_init_c);
  supply_one<&Table::Igatherv>(self.Gatherv_init, self.Gatherv_init_c);
  supply_one<&Table::Ireduce>(self.Reduce_init, self.Reduce_init_c);
  supply_one<&Table::Ireduce_scatter>(self.Reduce_scatter_init, self.Reduce_scatter_init_c);
  supply_one<&Table::Ireduce_scatter_block>(self.Reduce_scatter_block_init, self.Reduce_scatter_block_init_c);
  supply_one<&Table::Iscan>(self.Scan_init, self.Scan_init_c);
  supply_one<&Table::Iscatter>(self.Scatter_init, self.Scatter_init_c);
  supply_one<&Table::Iscatterv>(self.Scatterv_init, self.Scatterv_init_c);
  supply_one<&Table::Ineighbor_allgather, true>(self.Neighbor_allgather_init, self.Neighbor_allgather_init_c);
  supply_one<&Table::Ineighbor_allgatherv, true>(self.Neighbor_allgatherv_init,
                                                 self.Neighbor_allgatherv_init_c);
  supply_one<&Table::Ineighbor_alltoall, true>(self.Neighbor_alltoall_init, self.Neighbor_alltoall_init_c);
  supply_one<&Table::Ineighbor_alltoallv, true>(self.Neighbor_alltoallv_init, self.Neighbor_alltoallv_init_c);
  supply_one<&Table::Ineighbor_alltoallw, true>(self.Neighbor_alltoallw_init, self.Neighbor_alltoallw_init_c);
}

}  // namespace mpimux::emulate
