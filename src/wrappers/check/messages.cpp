// Describes messages.
#include "wrappers/check/messages.hpp"

#include "wrappers/check/arguments.hpp"

namespace mpimux::check {
namespace {

using Sort = Operation::Sort;

void add_message(Call& call, Type type, int peer, int tag, std::uint8_t flags, Amount amount) {
  Operation& operation = call.operation();
  if (operation.sort == Sort::other) operation.sort = type == Type::send ? Sort::send : Sort::receive;
  if (!call.context->is_followed()) return;
  Event event{.type = type, .flags = flags, .context = call.context->number, .peer = peer, .tag = tag};
  event.amount = amount;
  operation.add_event(event);
  if (peer == MPI_ANY_SOURCE) operation.is_wildcard = true;
  if (operation.is_persistent) operation.context = call.held_context;
}

// Returns whether there is a message to follow.
bool check_envelope(Call& call, bool is_receive, int peer, int tag) {
  check_tag(call, tag, is_receive);
  const bool has_peer = is_receive && peer == MPI_ANY_SOURCE
                            ? call.context != nullptr
                            : check_rank(call, peer, is_receive ? "source" : "destination");
  // The MPI may take it or not.
  if (!call.is_valid) [[unlikely]]
    the_log.add({Type::lost});
  return has_peer && call.is_valid;
}

Data without_buffer_for_nobody(const Data& data, int peer) {
  return peer == MPI_PROC_NULL ? Data{data.address, std::min<MPI_Count>(data.count, 0), data.type} : data;
}

}  // namespace

[[gnu::flatten]] void sends(Call& call, const Data& data, int destination, int tag, std::uint8_t mode) {
  const Contents contents = contents_of(call, without_buffer_for_nobody(data, destination));
  if (!check_envelope(call, false, destination, tag)) return;
  add_message(call, Type::send, destination, tag, mode, contents.amount);
  call.operation().read.region = contents.region;
}

[[gnu::flatten]] void receives(Call& call, const Data& data, int source, int tag) {
  const Contents contents = contents_of(call, without_buffer_for_nobody(data, source));
  if (!check_envelope(call, true, source, tag)) return;
  add_message(call, Type::receive, source, tag, 0, contents.amount);
  call.operation().written.region = contents.region;
}

void replaces(Call& call) {
  if (!call.operation().written.region.is_empty()) call.operation().read.region = {};
}

void probes(Call& call, int source, int tag, bool takes) {
  if (check_envelope(call, true, source, tag))
    add_message(call, Type::receive, source, tag, takes ? flag::lacks_amount : flag::only_probes, {});
}

void may_probe(Call& call, int source, int tag, MPI_Status*& status) {
  check_envelope(call, true, source, tag);
  if (status == MPI_STATUS_IGNORE) status = &call.spare_status;
}

void found(Call& call, const MPI_Status& status, bool takes) {
  if (!call.is_valid || status.MPI_SOURCE < 0) return;
  probes(call, status.MPI_SOURCE, status.MPI_TAG, takes);
  call.operation().start(call, false);
  call.operation().tell_wait(call, true);
}

void holds(Call& call, MPI_Message message) {
  call.made(&message);
  if (Object* object = find_object(message)) object->probe = call.take_operation();
}

void receives_held(Call& call, const Data& data, const MPI_Message* message) {
  const bool is_empty = message == nullptr || *message == MPI_MESSAGE_NO_PROC;
  const Contents contents = contents_of(call, without_buffer_for_nobody(data, is_empty ? MPI_PROC_NULL : 0));
  if (message == nullptr) return;
  call.operation().written.region = contents.region;
  Object* const object = find_object(*message);
  if (object == nullptr || object->probe == nullptr) return;
  Operation& probe = *std::exchange(object->probe, nullptr);
  if (probe.event_count > 0 && call.is_valid) {
    Event typed{.type = Type::typed, .site = number_of(call.site), .slot = probe.first_slot};
    typed.amount = contents.amount;
    the_log.add(typed);
  }
  probe.discard(nullptr);
}

void signal(Call& call, Type type, int peer, int tag, std::uint8_t flags) {
  if (!call.context->is_followed()) return;
  Operation& operation = Operation::make(call.site);
  operation.add_event(
      {.type = type, .flags = flags, .context = call.context->number, .peer = peer, .tag = tag});
  operation.start(call, true);
  operation.discard(nullptr);
}

void transfers_in_parts(Call& call, const Data& data, int peer, int tag) {
  contents_of(call, without_buffer_for_nobody(data, peer));
  check_tag(call, tag, false);
  check_rank(call, peer, "other rank");
}

void reads(Call& call, const Data& data) { call.operation().read.region = contents_of(call, data).region; }
void writes(Call& call, const Data& data) {
  call.operation().written.region = contents_of(call, data).region;
}

}  // namespace mpimux::check
