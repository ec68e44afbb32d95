// The large-count v-collectives.
//
// A rank knows only its own counts and places, yet all must make the same call. So all make the plain one,
// and leave out each block that is too large. Both of its ranks know its size in bytes, and pass it on a
// channel. What remains adds up to less than 2^31 bytes, and is gathered in a copy if its places are too far
// apart.
#include <algorithm>
#include <numeric>
#include <optional>

#include "abi/abis.hpp"
#include "common/lengths.hpp"
#include "emulate/collectives/schedule.hpp"
#include "emulate/large_counts/count_forms.hpp"

namespace mpimux::emulate {
namespace {

// A buffer with a block for each peer, and one with a single block, as the program gives them.
template <class Count, class Place>
struct Many {
  const void* buffer;
  const Count* counts;
  const Place* places;
  MPI_Datatype type;
};
using PlainMany = Many<int, int>;

template <class Count, class Place>
Many(const void*, const Count*, const Place*, MPI_Datatype) -> Many<Count, Place>;

struct One {
  const void* buffer;
  MPI_Count count;
  MPI_Datatype type;
};

enum class Use { sent, received, exchanged_in_place, gathered_in_place };

// 0 for what the back end is about to refuse.
MPI_Count bytes_in(MPI_Count count, MPI_Datatype type) {
  return count <= 0 || type == MPI_DATATYPE_NULL || type == nullptr ? 0 : times(count, size_of(type));
}

// Turns a call's buffers into those of the plain call, and collects what has to be done besides.
class Plan {
 public:
  // No rank has more than `most_blocks` in a buffer.
  Plan(const Form& form, int most_blocks) : form_(form), largest_block_(INT_MAX / std::max(most_blocks, 1)) {}

  [[gnu::always_inline]] static Plan among_peers(const Form& form) {
    if (form.comm == MPI_COMM_NULL || form.comm == nullptr) return {form, 0};
    const int members = result_of<int>(back_end.Comm_size, form.comm);
    const bool is_inter = result_of<int>(back_end.Comm_test_inter, form.comm) != 0;
    const int peers = is_inter ? result_of<int>(back_end.Comm_remote_size, form.comm) : members;
    Plan plan(form, std::max(peers, members));
    plan.inward = plan.outward = peers;
    plan.is_inter = is_inter;
    return plan;
  }
  // A rank cannot know how many neighbours another has, so this is a generous guess. With more, a call can
  // fail.
  static Plan among_neighbours(const Form& form) {
    Plan plan(form, 256);
    plan.has_topology_ = true;
    plan.inward = length::in_degree(form.comm);
    plan.outward = length::out_degree(form.comm);
    return plan;
  }

  int inward = 0, outward = 0;  // peers
  bool is_inter = false;

  void allow_any_block() { largest_block_ = INT_MAX; }

  // The block goes to, or comes from, each of the peers from `first` to before `end`.
  int narrow(const One& one, Use use, int first, int end) {
    if (one.buffer == MPI_IN_PLACE || first < 0) return 0;
    if (one.count >= 0 && is_surely_small(one.count, one.type)) return static_cast<int>(one.count);
    const MPI_Count bytes = bytes_in(one.count, one.type);
    if (!is_too_large(bytes)) return narrow_count(one.count, bytes);
    for (int i = first; i < end; ++i) pass_on_channel(i, one.buffer, {one.count, 0, one.type}, use);
    return 0;
  }

  template <class Count, class Place>
  [[gnu::always_inline]] PlainMany narrow(const Many<Count, Place>& many, int blocks, Use use,
                                          int unused_block = -1) {
    if (many.counts == nullptr || many.places == nullptr) return {many.buffer, nullptr, nullptr, many.type};
    if constexpr (std::is_same_v<Count, int>) {
      const MPI_Count most = blocks == 0 ? 0 : *std::max_element(many.counts, many.counts + blocks);
      if (is_surely_small(most, many.type) || !is_too_large(bytes_in(most, many.type))) [[likely]]
        return many;
    }
    return rewrite(many, blocks, use, unused_block);
  }

  template <class Call>
  void carry_out(Call call) {
    if (extras_ == nullptr) [[likely]]
      return call(form_);
    if (extras_->schedule == nullptr) return call_and_leave_arrays(form_, call);
    Schedule::carry_out(std::move(extras_->schedule),
                        [&](const Form& part) { call_and_leave_arrays(part, call); });
  }

 private:
  // What most plain calls do without.
  struct Extras {
    std::optional<Neighbours> neighbours;
    std::array<std::unique_ptr<requests::RequestArrays>, 2> arrays;
    std::unique_ptr<Schedule> schedule;
  };

  Extras& extras() { return extras_ != nullptr ? *extras_ : *(extras_ = std::make_unique<Extras>()); }

  // It saves asking for the size of a predefined datatype, which is at most 32 bytes.
  [[nodiscard]] bool is_surely_small(MPI_Count count, MPI_Datatype type) const {
    return count <= largest_block_ / 32 &&
           reinterpret_cast<std::uintptr_t>(type) < abi::Standard::predefined_limit;
  }

  // Without channels all ranks leave it to the back end, as far as their counts fit.
  [[nodiscard]] bool is_too_large(MPI_Count bytes) const {
    return bytes > largest_block_ && has_channels(form_.comm);
  }

  [[nodiscard]] int narrow_count(MPI_Count count, MPI_Count bytes) const {
    if (!fits(count) && bytes > 0) refuse_counts();
    return fits(count) ? static_cast<int>(count) : count < 0 ? -1 : 0;
  }

  [[noreturn]] void refuse_counts() const {
    refuse(
        "on this back end, so large a collective works only among processes that were started together, and "
        "with "
        "up to 256 neighbours. Use one with MPI 4.",
        MPI_ERR_VALUE_TOO_LARGE, form_.comm);
  }

  Schedule& schedule() {
    if (extras().schedule == nullptr) extras_->schedule = std::make_unique<Schedule>(form_);
    return *extras_->schedule;
  }

  const Neighbours& neighbours() {
    return extras().neighbours ? *extras_->neighbours : extras_->neighbours.emplace(form_.comm);
  }

  void pass_on_channel(int index, const void* buffer, Block block, Use use) {
    const int peer =
        !has_topology_ ? index : (use == Use::sent ? neighbours().destinations : neighbours().sources)[index];
    if (use == Use::sent) return schedule().send(peer, buffer, block);
    if (use != Use::received && peer == result_of<int>(back_end.Comm_rank, form_.comm)) {
      for (int other = use == Use::gathered_in_place ? length::members(form_.comm) : 0; --other >= 0;) {
        if (other != peer) schedule().send(other, buffer, block);
      }
      return;
    }
    if (use == Use::exchanged_in_place) schedule().send_copy(peer, buffer, block);
    schedule().receive(peer, const_cast<void*>(buffer), block);
  }

  template <class Count, class Place>
  [[gnu::noinline]] PlainMany rewrite(const Many<Count, Place>& many, int blocks, Use use, int unused_block) {
    auto& arrays = extras().arrays[use == Use::sent ? 0 : 1] =
        requests::RequestArrays::make(2 * sizeof(int) * blocks);
    require(arrays != nullptr, MPI_ERR_NO_MEM, form_.comm);
    int* const counts = arrays->template data<int>();
    int* const places = counts + blocks;
    const MPI_Count size = bytes_in(blocks == 0 ? 0 : 1, many.type);
    bool is_far = false;
    for (int nth = 0; nth < blocks; ++nth) {
      const int i = has_topology_ && use == Use::received ? neighbours().nth_received(nth) : nth;
      const MPI_Count bytes = times(std::max<MPI_Count>(many.counts[i], 0), size);
      const bool is_left_out = is_too_large(bytes);
      if (is_left_out && i != unused_block)
        pass_on_channel(i, many.buffer, blocks_of(many.counts, many.places, many.type)(i), use);
      counts[i] = is_left_out || i == unused_block ? 0 : narrow_count(many.counts[i], bytes);
      places[i] = counts[i] == 0 ? 0 : static_cast<int>(many.places[i]);
      is_far |= counts[i] > 0 && size > 0 && !fits(many.places[i]);
    }
    if (!is_far) return {many.buffer, counts, places, many.type};
    const Side given = blocks_of(many.counts, many.places, many.type);
    return gather_in_copy(
        many.buffer, [&](MPI_Count i) { return counts[i] == 0 ? no_block : given(static_cast<int>(i)); },
        blocks, size, counts, places, use);
  }

  PlainMany gather_in_copy(const void* buffer, const std::function<Block(MPI_Count)>& block, int blocks,
                           MPI_Count size, const int* counts, int* places, Use use) {
    MPI_Count total = 0;
    for (int i = 0; i < blocks; total += counts[i++]) {
      if (!fits(total)) refuse_counts();
      places[i] = static_cast<int>(total);
    }
    MPI_Datatype element = schedule().keep(contiguous(size, MPI_PACKED));
    const Block scattered{1, 0, schedule().keep(joined(blocks, block))};
    const Block packed{total * size, 0, MPI_PACKED};
    void* copy = schedule().room_for(total, element);
    // Also before a receive, which leaves the blocks of MPI_PROC_NULL as they are.
    schedule().before(schedule().copying(buffer, scattered, copy, packed));
    if (use != Use::sent)
      schedule().after(schedule().copying(copy, packed, const_cast<void*>(buffer), scattered));
    return {copy, counts, places, element};
  }

  template <class Call>
  void call_and_leave_arrays(const Form& form, Call call) {
    call(form);
    for (auto& arrays : extras_->arrays) {
      if (arrays != nullptr && form.request != nullptr)
        requests::RequestArrays::leave_to(*form.request, form.persistent, std::move(arrays));
    }
  }

  const Form& form_;
  MPI_Count largest_block_;
  bool has_topology_ = false;
  std::unique_ptr<Extras> extras_;
};

void* writable(const PlainMany& many) { return const_cast<void*>(many.buffer); }

// A root in place has no use for its own block.
template <class Count, class Place>
PlainMany narrow_at_root(Plan& plan, const Many<Count, Place>& many, Use use, bool in_place, int root,
                         MPI_Comm comm) {
  return plan.narrow(many, length::peers_at_root(comm, root), use, in_place ? root : -1);
}

constexpr auto gather = [](auto plain, const void* sendbuf, MPI_Count count, MPI_Datatype type, void* recvbuf,
                           auto* counts, auto* places, MPI_Datatype recvtype, int root, auto... last) {
  const Form form(last...);
  Plan plan = Plan::among_peers(form);
  const int sent = plan.narrow(One{sendbuf, count, type}, Use::sent, root, root + 1);
  const PlainMany received = narrow_at_root(plan, Many{recvbuf, counts, places, recvtype}, Use::received,
                                            sendbuf == MPI_IN_PLACE, root, form.comm);
  plan.carry_out([&](const Form& part) {
    part.call(plain, sendbuf, sent, type, writable(received), received.counts, received.places, received.type,
              root);
  });
};

constexpr auto scatter = [](auto plain, const void* sendbuf, auto* counts, auto* places,
                            MPI_Datatype sendtype, void* recvbuf, MPI_Count count, MPI_Datatype type,
                            int root, auto... last) {
  const Form form(last...);
  Plan plan = Plan::among_peers(form);
  const PlainMany sent = narrow_at_root(plan, Many{sendbuf, counts, places, sendtype}, Use::sent,
                                        recvbuf == MPI_IN_PLACE, root, form.comm);
  const int received = plan.narrow(One{recvbuf, count, type}, Use::received, root, root + 1);
  plan.carry_out([&](const Form& part) {
    part.call(plain, sent.buffer, sent.counts, sent.places, sent.type, recvbuf, received, type, root);
  });
};

template <bool among_neighbours>
constexpr auto gather_all = [](auto plain, const void* sendbuf, MPI_Count count, MPI_Datatype type,
                               void* recvbuf, auto* counts, auto* places, MPI_Datatype recvtype,
                               auto... last) {
  const Form form(last...);
  Plan plan = among_neighbours ? Plan::among_neighbours(form) : Plan::among_peers(form);
  // Here every rank knows the total, and the back end's own algorithm is worth keeping.
  if (!among_neighbours && counts != nullptr && !plan.is_inter &&
      fits(bytes_in(std::accumulate(counts, counts + plan.inward, MPI_Count{0}), recvtype)))
    plan.allow_any_block();
  const int sent = plan.narrow(One{sendbuf, count, type}, Use::sent, 0, plan.outward);
  const PlainMany received = plan.narrow(Many{recvbuf, counts, places, recvtype}, plan.inward,
                                         sendbuf == MPI_IN_PLACE ? Use::gathered_in_place : Use::received);
  plan.carry_out([&](const Form& part) {
    part.call(plain, sendbuf, sent, type, writable(received), received.counts, received.places,
              received.type);
  });
};

template <bool among_neighbours>
constexpr auto exchange = [](auto plain, const void* sendbuf, auto* sendcounts, auto* sendplaces,
                             MPI_Datatype sendtype, void* recvbuf, auto* counts, auto* places,
                             MPI_Datatype recvtype, auto... last) {
  const Form form(last...);
  const bool in_place = sendbuf == MPI_IN_PLACE;
  Plan plan = among_neighbours ? Plan::among_neighbours(form) : Plan::among_peers(form);
  const PlainMany sent =
      plan.narrow(Many{sendbuf, sendcounts, sendplaces, sendtype}, in_place ? 0 : plan.outward, Use::sent);
  const PlainMany received = plan.narrow(Many{recvbuf, counts, places, recvtype}, plan.inward,
                                         in_place ? Use::exchanged_in_place : Use::received);
  plan.carry_out([&](const Form& part) {
    part.call(plain, sent.buffer, sent.counts, sent.places, sent.type, writable(received), received.counts,
              received.places, received.type);
  });
};

}  // namespace

void supply_large_v_collectives() {
  supply_count_forms<&Table::Gatherv, &Table::Gatherv_c>(gather);
  supply_count_forms<&Table::Igatherv, &Table::Igatherv_c>(gather);
  supply_count_forms<&Table::Gatherv_init, &Table::Gatherv_init_c>(gather);
  supply_count_forms<&Table::Scatterv, &Table::Scatterv_c>(scatter);
  supply_count_forms<&Table::Iscatterv, &Table::Iscatterv_c>(scatter);
  supply_count_forms<&Table::Scatterv_init, &Table::Scatterv_init_c>(scatter);
  supply_count_forms<&Table::Allgatherv, &Table::Allgatherv_c>(gather_all<false>);
  supply_count_forms<&Table::Iallgatherv, &Table::Iallgatherv_c>(gather_all<false>);
  supply_count_forms<&Table::Allgatherv_init, &Table::Allgatherv_init_c>(gather_all<false>);
  supply_count_forms<&Table::Alltoallv, &Table::Alltoallv_c>(exchange<false>);
  supply_count_forms<&Table::Ialltoallv, &Table::Ialltoallv_c>(exchange<false>);
  supply_count_forms<&Table::Alltoallv_init, &Table::Alltoallv_init_c>(exchange<false>);
  supply_count_forms<&Table::Neighbor_allgatherv, &Table::Neighbor_allgatherv_c>(gather_all<true>);
  supply_count_forms<&Table::Ineighbor_allgatherv, &Table::Ineighbor_allgatherv_c>(gather_all<true>);
  supply_count_forms<&Table::Neighbor_allgatherv_init, &Table::Neighbor_allgatherv_init_c>(gather_all<true>);
  supply_count_forms<&Table::Neighbor_alltoallv, &Table::Neighbor_alltoallv_c>(exchange<true>);
  supply_count_forms<&Table::Ineighbor_alltoallv, &Table::Ineighbor_alltoallv_c>(exchange<true>);
  supply_count_forms<&Table::Neighbor_alltoallv_init, &Table::Neighbor_alltoallv_init_c>(exchange<true>);
}

}  // namespace mpimux::emulate
