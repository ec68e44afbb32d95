// Works out identities, nearly always without a message.
#include "wrappers/check/contexts.hpp"

#include "wrappers/check/call.hpp"
#include "wrappers/group_ranks.hpp"
#include "wrappers/run.hpp"

namespace mpimux::check {
namespace {

auto& free_numbers = *new std::vector<int>;
int numbers = 0;

// Of the first `count` in its own or its remote group.
std::vector<int> world_ranks(MPI_Comm comm, bool is_remote, int count) {
  MPI_Group group = MPI_GROUP_NULL;
  (is_remote ? internal_calls.Comm_remote_group : internal_calls.Comm_group)(comm, &group);
  std::vector<int> ranks = record::ranks_in(record::run().world, group, count);
  internal_calls.Group_free(&group);
  return ranks;
}

// The communicators from one collective have no rank in common, so a leader tells them apart.
void follow(Call& call, Context& context, MPI_Comm comm, std::uint64_t origin) {
  const auto leader = [&](bool is_remote) {
    return call.unlocked([&] { return world_ranks(comm, is_remote, 1)[0]; });
  };
  const int own = leader(false);
  const int remote = context.is_inter ? leader(true) : own;
  context.follow(mixed(origin, std::min(own, remote)), own > remote);
}

}  // namespace

Context::Context(MPI_Comm comm) {
  int inter = 0;
  if (internal_calls.Comm_test_inter(comm, &inter) != MPI_SUCCESS) return;
  is_inter = inter != 0;
  internal_calls.Comm_rank(comm, &rank);
  internal_calls.Comm_size(comm, &size);
  (is_inter ? internal_calls.Comm_remote_size : internal_calls.Comm_size)(comm, &peers);
}

Context::~Context() {
  if (!is_followed()) return;
  the_log.add({.type = Type::context_ends, .context = number});
  free_numbers.push_back(number);
}

std::shared_ptr<Context> Context::duplicate() const {
  std::shared_ptr<Context> copy(new Context);
  std::tie(copy->rank, copy->size, copy->peers, copy->is_inter) = std::tie(rank, size, peers, is_inter);
  if (is_followed()) copy->follow(moment(), is_second_group_);
  return copy;
}

void Context::follow(std::uint64_t with_identity, bool is_second_group) {
  if (free_numbers.empty()) free_numbers.push_back(numbers++);
  number = free_numbers.back();
  free_numbers.pop_back();
  identity_ = with_identity;
  is_second_group_ = is_second_group;
  Event event{.type = Type::context,
              .context = number,
              .peer = static_cast<std::int32_t>(identity_ >> 32),
              .tag = static_cast<std::int32_t>(identity_)};
  event.amount =
      std::bit_cast<Amount>(Membership{is_second_group ? peers + rank : rank, is_inter ? size + peers : size,
                                       is_inter && !is_second_group ? size : 0, is_inter ? 1 : 0});
  the_log.add(event);
}

void derived(Call& call, MPI_Comm made) {
  if (made == MPI_COMM_NULL) return;
  const auto context = std::make_shared<Context>(made);
  if (call.context != nullptr && call.context->is_followed())
    follow(call, *context, made, call.context->moment());
  object_of(made).context = context;
}

void founded(Call& call, MPI_Comm made) {
  if (made == MPI_COMM_NULL) return;
  const auto context = object_of(made).context = std::make_shared<Context>(made);
  if (!the_log.is_open()) return;
  static std::uint64_t founded_here = 0;
  std::array<std::uint64_t, 2> highest{mixed(record::run().rank, ++founded_here) >> 1, 0};
  const bool lies_in_world = call.unlocked([&] {
    if (std::ranges::count(world_ranks(made, false, context->size), MPI_UNDEFINED) > 0 ||
        (context->is_inter && std::ranges::count(world_ranks(made, true, context->peers), MPI_UNDEFINED) > 0))
      return false;
    // The program cannot have used it yet. In an intercommunicator each group learns only the other's.
    for (int round = 0; round < (context->is_inter ? 2 : 1); ++round) {
      internal_calls.Allreduce(highest.data(), &highest[1], 1, MPI_INT64_T, MPI_MAX, made);
      highest[0] = std::max(highest[0], highest[1]);
    }
    return true;
  });
  if (lies_in_world) follow(call, *context, made, highest[0]);
}

void duplicated(Call& call, const void* made) {
  if (call.context != nullptr) object_of(made).context = call.context->duplicate();
}

}  // namespace mpimux::check
