// Persistent collectives: each start is the nonblocking call.
//
// Ranks may start their requests in different orders (MPI 5.0, section 6.13), so each request has a
// communicator of its own. A back end has only some 2,000 of those, so beyond a share of them a request is a
// flat collective.
#include "common/lengths.hpp"
#include "emulate/collectives/flat.hpp"
#include "emulate/collectives/held.hpp"

namespace mpimux::emulate {
namespace {

constexpr int most_communicators = 512;
std::atomic<int> communicators = 0;

bool has_any_rank_too_many(MPI_Comm comm) {
  int most = communicators;
  // Over an intercommunicator a group hears only of the other, and so of itself in a second round.
  for (int round = result_of<int>(back_end.Comm_test_inter, comm) != 0 ? 2 : 1; round > 0; --round) {
    int of_peers = 0;
    check(internal_calls.Allreduce(&most, &of_peers, 1, MPI_INT, MPI_MAX, comm));
    most = std::max(most, of_peers);
  }
  return most >= most_communicators && has_channels(comm);
}

class Collective : public Operation {
 public:
  using Post = std::function<int(MPI_Comm, MPI_Request*)>;

  Collective(MPI_Comm comm, bool among_neighbours, Post post)
      : Operation(comm, true), post_(std::move(post)), among_neighbours_(among_neighbours) {
    // Only a duplicate keeps the topology, but it also runs the program's attribute callbacks.
    check(among_neighbours ? internal_calls.Comm_dup(comm, &private_)
                           : internal_calls.Comm_split(comm, 0, 0, &private_));
    ++communicators;
    add_part();
  }
  ~Collective() override {
    internal_calls.Comm_free(&private_);
    --communicators;
  }

  void keep(MPI_Datatype type) { held_.push_back(hold(type)); }
  void keep(MPI_Op op) { held_.push_back(hold(op)); }
  void keep(const void* sendbuf) { sendbuf_ = sendbuf; }
  void keep(const MPI_Datatype* types) {
    const bool sent = arrays_seen_++ == 0;
    const int count = among_neighbours_
                          ? (sent ? length::out_degree(private_) : length::in_degree(private_))
                          : length::unless_in_place(sent ? sendbuf_ : nullptr, length::peers(private_));
    for (int i = 0; types != nullptr && i < count; ++i) keep(types[i]);
  }
  template <class Other>
  void keep(Other /*argument*/) {}

 private:
  void post() override { check(post_(private_, parts_.data())); }

  Post post_;
  bool among_neighbours_;
  MPI_Comm private_ = MPI_COMM_NULL;
  std::vector<std::shared_ptr<void>> held_;
  const void* sendbuf_ = nullptr;
  int arrays_seen_ = 0;
};

// The arguments end with a communicator, an info and a request. `Flat` gets the form, and those before.
template <auto nonblocking, bool among_neighbours = false, class Flat, class... Arguments>
void supply_one(int (*&entry)(Arguments...), Flat /*flat*/) {
  define(entry, [](Arguments... arguments) {
    const std::tuple all{arguments...};
    const Form form(std::get<MPI_Comm>(all), std::get<MPI_Info>(all), std::get<MPI_Request*>(all));
    [&]<std::size_t... leading>(std::index_sequence<leading...>) {
      if (has_any_rank_too_many(form.comm)) return Flat{}(form, std::get<leading>(all)...);
      auto operation = std::make_unique<Collective>(
          form.comm, among_neighbours, [=](MPI_Comm own_comm, MPI_Request* part) {
            return (with_emulation.*nonblocking)(std::get<leading>(all)..., own_comm, part);
          });
      (operation->keep(std::get<leading>(all)), ...);
      Operation::issue(std::move(operation), form.request);
    }
    (std::make_index_sequence<sizeof...(Arguments) - 3>{});
  });
}

// The shapes of the arguments: each buffer has one block, one for each peer, or listed ones.
template <auto collective>
constexpr auto one_and_each = [](const Form& form, const void* sendbuf, int count, MPI_Datatype type,
                                 void* recvbuf, int each, MPI_Datatype each_type, auto... root) {
  collective(sendbuf, same(count, type), recvbuf, blocks_of(each, each_type), root..., form);
};
template <auto collective>
constexpr auto one_and_listed = [](const Form& form, const void* sendbuf, int count, MPI_Datatype type,
                                   void* recvbuf, const int* counts, const int* places, MPI_Datatype recvtype,
                                   auto... root) {
  collective(sendbuf, same(count, type), recvbuf, blocks_of(counts, places, recvtype), root..., form);
};
template <auto collective>
constexpr auto each_and_each = [](const Form& form, const void* sendbuf, int count, MPI_Datatype type,
                                  void* recvbuf, int recvcount, MPI_Datatype recvtype) {
  collective(sendbuf, blocks_of(count, type), recvbuf, blocks_of(recvcount, recvtype), form);
};
template <auto collective>
constexpr auto listed_and_listed = [](const Form& form, const void* sendbuf, const int* counts, auto* places,
                                      auto types, void* recvbuf, auto... received) {
  collective(sendbuf, blocks_of(counts, places, types), recvbuf, blocks_of(received...), form);
};

void supply_data_movements() {
  supply_one<&Table::Ibarrier>(with_emulation.Barrier_init, [](const Form& form) { flat::barrier(form); });
  supply_one<&Table::Ibcast>(
      with_emulation.Bcast_init, [](const Form& form, void* buffer, int count, MPI_Datatype type, int root) {
        const bool is_root = length::peers_at_root(form.comm, root) > 0;
        flat::scatter(buffer, same(count, type), is_root && root >= 0 ? MPI_IN_PLACE : buffer,
                      same(count, type), root, form);
      });
  supply_one<&Table::Iscatter>(
      with_emulation.Scatter_init, [](const Form& form, const void* sendbuf, int each, MPI_Datatype each_type,
                                      void* recvbuf, int count, MPI_Datatype type, int root) {
        flat::scatter(sendbuf, blocks_of(each, each_type), recvbuf, same(count, type), root, form);
      });
  supply_one<&Table::Iscatterv>(
      with_emulation.Scatterv_init,
      [](const Form& form, const void* sendbuf, const int* counts, const int* places, MPI_Datatype sendtype,
         void* recvbuf, int count, MPI_Datatype type, int root) {
        flat::scatter(sendbuf, blocks_of(counts, places, sendtype), recvbuf, same(count, type), root, form);
      });
  supply_one<&Table::Igather>(with_emulation.Gather_init, one_and_each<flat::gather>);
  supply_one<&Table::Igatherv>(with_emulation.Gatherv_init, one_and_listed<flat::gather>);
  supply_one<&Table::Iallgather>(with_emulation.Allgather_init, one_and_each<flat::gather_all>);
  supply_one<&Table::Iallgatherv>(with_emulation.Allgatherv_init, one_and_listed<flat::gather_all>);
  supply_one<&Table::Ialltoall>(with_emulation.Alltoall_init, each_and_each<flat::exchange>);
  supply_one<&Table::Ialltoallv>(with_emulation.Alltoallv_init, listed_and_listed<flat::exchange>);
  supply_one<&Table::Ialltoallw>(with_emulation.Alltoallw_init, listed_and_listed<flat::exchange>);
  supply_one<&Table::Ineighbor_allgather, true>(with_emulation.Neighbor_allgather_init,
                                                one_and_each<flat::among_neighbours>);
  supply_one<&Table::Ineighbor_allgatherv, true>(with_emulation.Neighbor_allgatherv_init,
                                                 one_and_listed<flat::among_neighbours>);
  supply_one<&Table::Ineighbor_alltoall, true>(with_emulation.Neighbor_alltoall_init,
                                               each_and_each<flat::among_neighbours>);
  supply_one<&Table::Ineighbor_alltoallv, true>(with_emulation.Neighbor_alltoallv_init,
                                                listed_and_listed<flat::among_neighbours>);
  supply_one<&Table::Ineighbor_alltoallw, true>(with_emulation.Neighbor_alltoallw_init,
                                                listed_and_listed<flat::among_neighbours>);
}

int rank_in(const Form& form) { return result_of<int>(back_end.Comm_rank, form.comm); }
std::pair<int, int> all_peers(const Form& form) { return {0, length::peers(form.comm)}; }

// An exclusive scan leaves this rank's own data out.
template <int own>
constexpr auto scan = [](const Form& form, auto... arguments) {
  const int rank = rank_in(form);
  flat::reduce({arguments...}, {rank + 1 - own, length::peers(form.comm)}, {0, rank + own}, form);
};

void supply_reductions() {
  supply_one<&Table::Iscan>(with_emulation.Scan_init, scan<1>);
  supply_one<&Table::Iexscan>(with_emulation.Exscan_init, scan<0>);
  supply_one<&Table::Iallreduce>(with_emulation.Allreduce_init, [](const Form& form, auto... arguments) {
    flat::reduce({arguments...}, all_peers(form), all_peers(form), form);
  });
  supply_one<&Table::Ireduce>(
      with_emulation.Reduce_init, [](const Form& form, const void* sendbuf, void* recvbuf, int count,
                                     MPI_Datatype type, MPI_Op op, int root) {
        flat::reduce({sendbuf, recvbuf, count, type, op}, {root, root < 0 ? root : root + 1},
                     {0, length::peers_at_root(form.comm, root)}, form);
      });
  supply_one<&Table::Ireduce_scatter_block>(
      with_emulation.Reduce_scatter_block_init, [](const Form& form, const void* sendbuf, void* recvbuf,
                                                   MPI_Count count, MPI_Datatype type, MPI_Op op) {
        flat::reduce(
            {sendbuf, recvbuf, count * length::members(form.comm), type, op, count * rank_in(form), count},
            all_peers(form), all_peers(form), form);
      });
  supply_one<&Table::Ireduce_scatter>(
      with_emulation.Reduce_scatter_init, [](const Form& form, const void* sendbuf, void* recvbuf,
                                             const int* counts, MPI_Datatype type, MPI_Op op) {
        const int rank = rank_in(form);
        flat::reduce({sendbuf, recvbuf, length::sum(counts, length::members(form.comm)), type, op,
                      length::sum(counts, rank), counts[rank]},
                     all_peers(form), all_peers(form), form);
      });
}

}  // namespace

void supply_persistent_collectives() {
  if (!lacks(with_emulation.Barrier_init)) return;
  put_off_frees();
  supply_data_movements();
  supply_reductions();
}

}  // namespace mpimux::emulate
