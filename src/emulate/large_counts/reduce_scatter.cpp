// The large-count reductions that scatter. All ranks know the total, and so decide alike.
#include <algorithm>
#include <numeric>

#include "common/lengths.hpp"
#include "emulate/collectives/schedule.hpp"
#include "emulate/large_counts/count_forms.hpp"

namespace mpimux::emulate {
namespace {

// Reduces the whole vector, of which each rank then keeps its share.
void reduce_whole(const void* sendbuf, void* recvbuf, MPI_Count total, MPI_Count before, MPI_Count mine,
                  MPI_Datatype type, MPI_Op op, const Form& form) {
  auto schedule = std::make_unique<Schedule>(form);
  void* whole = schedule->room_for(total, type);
  schedule->after(
      schedule->copying(whole, {mine, times(before, extent_of(type)), type}, recvbuf, {mine, 0, type}));
  Schedule::carry_out(std::move(schedule), [&](const Form& part) {
    part.call_one_of(with_emulation.Allreduce_c, with_emulation.Iallreduce_c, with_emulation.Allreduce_init_c,
                     sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, whole, total, type, op);
  });
}

constexpr auto in_equal_shares = [](auto plain, const void* sendbuf, void* recvbuf, MPI_Count count,
                                    MPI_Datatype type, MPI_Op op, auto... last) {
  const Form form(last...);
  require(count >= 0, MPI_ERR_COUNT, form.comm);
  const MPI_Count total = times(count, length::members(form.comm));
  if (fits(total)) return form.call(plain, sendbuf, recvbuf, static_cast<int>(count), type, op);
  reduce_whole(sendbuf, recvbuf, total, count * result_of<int>(back_end.Comm_rank, form.comm), count, type,
               op, form);
};

constexpr auto in_listed_shares = []<class Count>(auto plain, const void* sendbuf, void* recvbuf,
                                                  const Count* counts, MPI_Datatype type, MPI_Op op,
                                                  auto... last) {
  const Form form(last...);
  const int members = length::members(form.comm);
  require(counts != nullptr, MPI_ERR_ARG, form.comm);
  require(std::none_of(counts, counts + members, [](Count count) { return count < 0; }), MPI_ERR_COUNT,
          form.comm);
  const auto sum_below = [&](int rank) { return std::accumulate(counts, counts + rank, MPI_Count{0}); };
  if (const MPI_Count total = sum_below(members); !fits(total)) {
    const int rank = result_of<int>(back_end.Comm_rank, form.comm);
    reduce_whole(sendbuf, recvbuf, total, sum_below(rank), counts[rank], type, op, form);
  } else if constexpr (std::is_same_v<Count, int>) {
    form.call(plain, sendbuf, recvbuf, counts, type, op);
  } else {
    auto narrow = requests::RequestArrays::make(members * sizeof(int));
    require(narrow != nullptr, MPI_ERR_NO_MEM, form.comm);
    std::copy_n(counts, members, narrow->data<int>());
    form.call(plain, sendbuf, recvbuf, narrow->data<int>(), type, op);
    if (form.request != nullptr)
      requests::RequestArrays::leave_to(*form.request, form.persistent, std::move(narrow));
  }
};

}  // namespace

void supply_large_reduce_scatter() {
  supply_count_forms<&Table::Reduce_scatter, &Table::Reduce_scatter_c>(in_listed_shares);
  supply_count_forms<&Table::Ireduce_scatter, &Table::Ireduce_scatter_c>(in_listed_shares);
  supply_count_forms<&Table::Reduce_scatter_init, &Table::Reduce_scatter_init_c>(in_listed_shares);
  supply_count_forms<&Table::Reduce_scatter_block, &Table::Reduce_scatter_block_c>(in_equal_shares);
  supply_count_forms<&Table::Ireduce_scatter_block, &Table::Ireduce_scatter_block_c>(in_equal_shares);
  supply_count_forms<&Table::Reduce_scatter_block_init, &Table::Reduce_scatter_block_init_c>(in_equal_shares);
}

}  // namespace mpimux::emulate
