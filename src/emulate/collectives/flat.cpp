// Schedules the messages of the flat collectives.
#include "emulate/collectives/flat.hpp"

#include "common/lengths.hpp"
#include "emulate/collectives/held.hpp"

namespace mpimux::emulate::flat {
namespace {

// Calls `add` for each peer, but for this rank itself if the call is in place.
template <class Add>
void with_each_peer(bool in_place, const Form& form, Add add) {
  auto schedule = std::make_unique<Schedule>(form);
  const int rank = result_of<int>(back_end.Comm_rank, form.comm);
  for (int peer = 0, peers = length::peers(form.comm); peer < peers; ++peer) {
    if (!in_place || peer != rank) add(*schedule, peer, rank);
  }
  Schedule::carry_out(std::move(schedule));
}

}  // namespace

void exchange(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, const Form& form) {
  const bool in_place = sendbuf == MPI_IN_PLACE;
  with_each_peer(in_place, form, [&](Schedule& schedule, int peer, int /*rank*/) {
    in_place ? schedule.send_copy(peer, recvbuf, received(peer)) : schedule.send(peer, sendbuf, sent(peer));
    schedule.receive(peer, recvbuf, received(peer));
  });
}

void gather_all(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received,
                const Form& form) {
  const bool in_place = sendbuf == MPI_IN_PLACE;
  with_each_peer(in_place, form, [&](Schedule& schedule, int peer, int rank) {
    in_place ? schedule.send(peer, recvbuf, received(rank)) : schedule.send(peer, sendbuf, sent(peer));
    schedule.receive(peer, recvbuf, received(peer));
  });
}

void gather(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, int root,
            const Form& form) {
  const bool is_root = length::peers_at_root(form.comm, root) > 0;
  with_each_peer(sendbuf == MPI_IN_PLACE, form, [&](Schedule& schedule, int peer, int /*rank*/) {
    if (peer == root) schedule.send(peer, sendbuf, sent(peer));
    if (is_root) schedule.receive(peer, recvbuf, received(peer));
  });
}

void scatter(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, int root,
             const Form& form) {
  const bool is_root = length::peers_at_root(form.comm, root) > 0;
  with_each_peer(recvbuf == MPI_IN_PLACE, form, [&](Schedule& schedule, int peer, int /*rank*/) {
    if (is_root) schedule.send(peer, sendbuf, sent(peer));
    if (peer == root) schedule.receive(peer, recvbuf, received(peer));
  });
}

void among_neighbours(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received,
                      const Form& form) {
  auto schedule = std::make_unique<Schedule>(form);
  const Neighbours neighbours(form.comm);
  for (int i = 0; i < std::ssize(neighbours.destinations); ++i)
    schedule->send(neighbours.destinations[i], sendbuf, sent(i));
  for (int nth = 0; nth < std::ssize(neighbours.sources); ++nth) {
    const int i = neighbours.nth_received(nth);
    schedule->receive(neighbours.sources[i], recvbuf, received(i));
  }
  Schedule::carry_out(std::move(schedule));
}

void barrier(const Form& form) {
  with_each_peer(false, form, [](Schedule& schedule, int peer, int /*rank*/) {
    schedule.send(peer, "", {1, 0, MPI_BYTE});
    schedule.receive(peer, schedule.room_for(1, MPI_BYTE), {1, 0, MPI_BYTE});
  });
}

void reduce(const Reduction& reduction, std::pair<int, int> to, std::pair<int, int> from, const Form& form) {
  const auto [sendbuf, recvbuf, count, type, op, first, kept] = reduction;
  auto schedule = std::make_unique<Schedule>(form);
  const Block whole{count, 0, type};
  for (int peer = to.first; peer < to.second; ++peer)
    schedule->send(peer, sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, whole);
  void* result = nullptr;
  // From the left, as the operator need not commute.
  for (int peer = from.first; peer < from.second; ++peer) {
    void* operand = schedule->room_for(count, type);
    schedule->receive(peer, operand, whole);
    if (result != nullptr) {
      schedule->after([reduction, result, operand, held = std::pair(hold(type), hold(op))] {
        check(internal_calls.Reduce_local_c(result, operand, reduction.count, reduction.type, reduction.op));
      });
    }
    result = operand;
  }
  if (result != nullptr)
    schedule->after(
        schedule->copying(result, {kept, times(first, extent_of(type)), type}, recvbuf, {kept, 0, type}));
  Schedule::carry_out(std::move(schedule));
}

}  // namespace mpimux::emulate::flat
