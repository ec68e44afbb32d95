// An emulated collective: local steps, messages on channels and one collective of the back end's, and local
// steps.
#pragma once

#include <list>

#include "emulate/collectives/form.hpp"
#include "emulate/communicators/channel_matching.hpp"
#include "emulate/requests/operation.hpp"

namespace mpimux::emulate {

class Schedule : public Operation {
 public:
  explicit Schedule(const Form& form) : Operation(form.comm, form.persistent), form_(form) {}

  // Both sides of a pair have to add their messages in the same order. Those without data are left out.
  void send(int peer, const void* buffer, Block block) { add_message(peer, buffer, block, true); }
  void receive(int peer, void* buffer, Block block) { add_message(peer, buffer, block, false); }
  // For a block that something is received into meanwhile.
  void send_copy(int peer, const void* buffer, Block block);

  // At each start, and at each completion.
  void before(std::function<void()> step) { before_.push_back(std::move(step)); }
  void after(std::function<void()> step) { after_.push_back(std::move(step)); }
  std::function<void()> copying(const void* from, Block from_block, void* to, Block to_block);

  // These last as long as the schedule. `room_for` gives the buffer for so many elements.
  void* room_for(MPI_Count count, MPI_Datatype type);
  MPI_Datatype keep(Type type) { return types_.emplace_back(std::move(type)).committed(); }

  // Runs it, or hands it to the program. `collective`, if there is one, makes the back end's call in the
  // given form.
  static void carry_out(std::unique_ptr<Schedule> schedule,
                        const std::function<void(const Form&)>& collective = {});

 private:
  void add_message(int peer, const void* buffer, Block block, bool sends);
  void post() override;
  void finish(MPI_Status& status) override;

  Form form_;
  std::list<Channel> channels_;
  std::vector<Type> types_;
  std::vector<std::unique_ptr<char[]>> memory_;
  std::vector<std::function<void()>> before_, after_;
};

}  // namespace mpimux::emulate
