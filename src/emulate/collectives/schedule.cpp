// Builds and runs schedules.
#include "emulate/collectives/schedule.hpp"

#include "emulate/large_counts/packing.hpp"

namespace mpimux::emulate {

void Schedule::add_message(int peer, const void* buffer, Block block, bool sends) {
  if (peer == MPI_PROC_NULL || block.length == 0 || size_of(block.type) == 0) return;
  channels_.emplace_back(comm_, peer, Channel::for_collectives, sends)
      .prepare(advanced(buffer, block.place), block.length, block.type, add_part());
  ++hidden_parts_;
}

void Schedule::send_copy(int peer, const void* buffer, Block block) {
  const Block packed{times(block.length, size_of(block.type)), 0, MPI_PACKED};
  void* copy = room_for(packed.length, MPI_PACKED);
  before(copying(buffer, block, copy, packed));
  send(peer, copy, packed);
}

// The program may free its datatypes before the copy is made.
std::function<void()> Schedule::copying(const void* from, Block from_block, void* to, Block to_block) {
  return [=, from_type = keep(contiguous(1, from_block.type)), to_type = keep(contiguous(1, to_block.type))] {
    copy_data(advanced(from, from_block.place), from_block.length, from_type, advanced(to, to_block.place),
              to_block.length, to_type);
  };
}

void* Schedule::room_for(MPI_Count count, MPI_Datatype type) {
  MPI_Count lower = 0;
  MPI_Count true_extent = 0;
  check(internal_calls.Type_get_true_extent_x(type, &lower, &true_extent));
  const MPI_Count reach = times(std::max<MPI_Count>(count - 1, 0), extent_of(type));
  void* memory =
      memory_.emplace_back(std::make_unique_for_overwrite<char[]>(std::abs(reach) + true_extent + 1)).get();
  return advanced(memory, -lower - std::min<MPI_Count>(reach, 0));
}

void Schedule::post() {
  for (const auto& step : before_) step();
  Operation::post();
}

void Schedule::finish(MPI_Status& /*status*/) {
  for (const auto& step : after_) step();
}

void Schedule::carry_out(std::unique_ptr<Schedule> schedule,
                         const std::function<void(const Form&)>& collective) {
  Form form = schedule->form_;
  MPI_Request* const request = form.request;
  if (!form.persistent) check(schedule->start());
  if (collective) {
    if (request != nullptr) form.request = schedule->add_part();
    collective(form);
  }
  if (request != nullptr) return issue(std::move(schedule), request);
  while (!schedule->is_done()) continue;
  check(schedule->describe(MPI_STATUS_IGNORE));
}

}  // namespace mpimux::emulate
