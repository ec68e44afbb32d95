// Follows the making of communicators and groups.
//
// Making a carrier is collective. So on a back end that needs channels, every rank duplicates the world as it
// starts, whatever its program will do. Elsewhere only sessions are followed, from the first one on.
#include "emulate/communicators/records.hpp"

#include <unordered_map>

#include "emulate/sessions/running.hpp"

namespace mpimux::emulate {
namespace {

using Record = std::shared_ptr<CommRecord>;

struct Records {
  struct Origin {
    MPI_Session session;
    int references;  // a back end may give out one handle several times
  };
  std::mutex mutex;
  std::unordered_map<MPI_Comm, Record> of_comm;
  std::unordered_map<MPI_Group, Origin> of_group;
  std::shared_ptr<Carrier> world_carrier;
};

LateRoute following_sessions;

// A simulation would count the messages that make a carrier.
bool needs_channels() {
  if (surroundings().release.vendor == Vendor::simgrid) return false;
  return (lacks(with_emulation.Psend_init) || lacks(with_emulation.Gatherv_init_c)) &&
         !lacks(with_emulation.Comm_dup);
}

std::uint64_t mixed(std::uint64_t first, std::uint64_t second) {
  const std::uint64_t product = (first + second) * 0x9e3779b97f4a7c15;
  return product ^ product >> 29;
}

void keep_record(MPI_Comm comm, std::shared_ptr<Carrier> carrier, std::uint64_t name, MPI_Session session) {
  auto record = std::make_shared<CommRecord>();
  record->carrier = std::move(carrier);
  record->name = name;
  record->session = session;
  const std::lock_guard lock(the<Records>().mutex);
  std::swap(the<Records>().of_comm[comm], record);
}

bool is_inter(MPI_Comm comm) { return result_of<int>(back_end.Comm_test_inter, comm) != 0; }

// All members come to the same answer: either they are all of one job, or each sees a stranger.
bool lies_in_world(MPI_Comm comm) {
  auto* world = result_of<MPI_Group>(back_end.Comm_group, MPI_COMM_WORLD);
  bool has_stranger = false;
  for (const auto get_group :
       {back_end.Comm_group, is_inter(comm) ? back_end.Comm_remote_group : back_end.Comm_group}) {
    auto* group = result_of<MPI_Group>(get_group, comm);
    auto* strangers = result_of<MPI_Group>(back_end.Group_difference, group, world);
    has_stranger |= result_of<int>(back_end.Group_size, strangers) > 0;
    back_end.Group_free(&group);
    back_end.Group_free(&strangers);
  }
  back_end.Group_free(&world);
  return !has_stranger;
}

std::uint64_t agreed_name(MPI_Comm comm) {
  static std::atomic<std::uint64_t> proposals = 0;
  const std::uint64_t world_rank = result_of<int>(back_end.Comm_rank, MPI_COMM_WORLD);
  const auto sum_of = [&](std::uint64_t value, MPI_Op op) {
    std::uint64_t result = 0;
    check(internal_calls.Allreduce(&value, &result, 1, MPI_UINT64_T, op, comm));
    return result;
  };
  const std::uint64_t of_peers = sum_of(mixed(mixed(world_rank, 1), ++proposals), MPI_BXOR);
  // Over an intercommunicator a group hears only of the other, and so of itself in a second round.
  return is_inter(comm) ? of_peers + sum_of(of_peers, MPI_BOR) : of_peers;
}

// For a communicator whose members have no parent in common. The back end's own sessions may have no world,
// so there it gets a carrier of its own.
void keep_new_record(MPI_Comm comm, MPI_Session session) {
  if (comm == MPI_COMM_NULL) return;
  if (needs_channels() && session != MPI_SESSION_NULL && !lacks(with_emulation.Session_init)) {
    MPI_Comm hidden = is_inter(comm) ? result_of<MPI_Comm>(back_end.Intercomm_merge, comm, 0)
                                     : result_of<MPI_Comm>(back_end.Comm_dup, comm);
    keep_record(comm, std::make_shared<Carrier>(hidden), 0, session);
  } else if (the<Records>().world_carrier != nullptr && lies_in_world(comm)) {
    keep_record(comm, the<Records>().world_carrier, agreed_name(comm), session);
  } else {
    keep_record(comm, nullptr, 0, session);
  }
}

MPI_Session session_of(MPI_Comm comm) {
  const Record record = record_of(comm);
  return record == nullptr ? MPI_SESSION_NULL : record->session;
}

MPI_Session session_of(MPI_Group group) {
  const std::lock_guard lock(the<Records>().mutex);
  const auto found = the<Records>().of_group.find(group);
  return found == the<Records>().of_group.end() ? MPI_SESSION_NULL : found->second.session;
}

MPI_Session session_of(MPI_Session session) { return session; }

void make_world_carrier() {
  const auto carrier = std::make_shared<Carrier>(result_of<MPI_Comm>(back_end.Comm_dup, MPI_COMM_WORLD));
  the<Records>().world_carrier = carrier;
  keep_record(MPI_COMM_WORLD, carrier, mixed(0, 1), MPI_SESSION_NULL);
  keep_record(MPI_COMM_SELF, carrier, mixed(0, 2), MPI_SESSION_NULL);
}

// All members of the parent make the call, in the same order, so they can count.
template <bool blocks>
constexpr auto derive = [](auto next, MPI_Comm parent, auto... rest) {
  check(next(parent, rest...));
  const Record from = record_of(parent);
  MPI_Comm child = *argument_of_type<MPI_Comm*>(rest...);
  const std::uint64_t number = from == nullptr ? 0 : ++from->children;
  if (child == MPI_COMM_NULL) return;
  if (from != nullptr && from->carrier != nullptr) {
    keep_record(child, from->carrier, mixed(from->name, number), from->session);
  } else if (blocks) {
    keep_new_record(child, session_of(parent));
  } else {
    keep_record(child, nullptr, 0, session_of(parent));
  }
};

void follow_communicators(const LateRoute* late) {
  wrap_each<&Table::Cart_create, &Table::Cart_sub, &Table::Comm_create, &Table::Comm_dup,
            &Table::Comm_dup_with_info, &Table::Comm_split, &Table::Comm_split_type,
            &Table::Dist_graph_create, &Table::Dist_graph_create_adjacent, &Table::Graph_create,
            &Table::Intercomm_merge>(Stage::bookkeeping, derive<true>, late);
  wrap_each<&Table::Comm_idup, &Table::Comm_idup_with_info>(Stage::bookkeeping, derive<false>, late);
  wrap_each<&Table::Comm_create_group, &Table::Intercomm_create, &Table::Comm_create_from_group,
            &Table::Intercomm_create_from_groups>(
      Stage::bookkeeping,
      [](auto next, auto origin, auto... rest) {
        check(next(origin, rest...));
        keep_new_record(*argument_of_type<MPI_Comm*>(rest...), session_of(origin));
      },
      late);
  wrap_each<&Table::Comm_free, &Table::Comm_disconnect>(
      Stage::bookkeeping,
      [](auto next, MPI_Comm* comm) {
        MPI_Comm handle = comm == nullptr ? MPI_COMM_NULL : *comm;
        const Record record = record_of(handle);
        check(next(comm));
        // Another thread may have been given the handle by now.
        const std::lock_guard lock(the<Records>().mutex);
        auto& records = the<Records>().of_comm;
        if (const auto found = records.find(handle); found != records.end() && found->second == record)
          records.erase(found);
      },
      late);
}

void follow_groups() {
  wrap_each<&Table::Group_from_session_pset, &Table::Comm_group, &Table::Comm_remote_group,
            &Table::Group_difference, &Table::Group_excl, &Table::Group_incl, &Table::Group_intersection,
            &Table::Group_range_excl, &Table::Group_range_incl, &Table::Group_union>(
      Stage::bookkeeping,
      [](auto next, auto origin, auto... rest) {
        check(next(origin, rest...));
        MPI_Session session = session_of(origin);
        if constexpr ((std::is_same_v<decltype(rest), MPI_Group> || ...)) {
          if (session == MPI_SESSION_NULL) session = session_of(argument_of_type<MPI_Group>(rest...));
        }
        MPI_Group group = *argument_of_type<MPI_Group*>(rest...);
        if (session == MPI_SESSION_NULL || group == MPI_GROUP_EMPTY) return;
        const std::lock_guard lock(the<Records>().mutex);
        ++the<Records>().of_group.try_emplace(group, Records::Origin{session, 0}).first->second.references;
      },
      &following_sessions);
  wrap(
      Stage::bookkeeping, with_emulation.Group_free,
      [](auto next, MPI_Group* group) {
        std::unique_lock lock(the<Records>().mutex);
        auto& origins = the<Records>().of_group;
        const auto found = group == nullptr ? origins.end() : origins.find(*group);
        if (found != origins.end() && --found->second.references == 0) origins.erase(found);
        lock.unlock();
        return next(group);
      },
      &following_sessions);
}

}  // namespace

Carrier::Carrier(MPI_Comm hidden) : comm(hidden) {
  back_end.Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  int* value = nullptr;
  int found = 0;
  back_end.Comm_get_attr(comm, MPI_TAG_UB, &value, &found);
  last_tag = found != 0 ? *value : 32767;
}

Carrier::~Carrier() {
  if (back_end_is_running()) back_end.Comm_free(&comm);
}

Record record_of(MPI_Comm comm) {
  const std::lock_guard lock(the<Records>().mutex);
  const auto found = the<Records>().of_comm.find(comm);
  return found == the<Records>().of_comm.end() ? nullptr : found->second;
}

int rank_on(const Carrier& carrier, MPI_Comm comm, int peer) {
  auto* group = result_of<MPI_Group>(is_inter(comm) ? back_end.Comm_remote_group : back_end.Comm_group, comm);
  auto* hidden = result_of<MPI_Group>(back_end.Comm_group, carrier.comm);
  const int rank = result_of<int>(back_end.Group_translate_ranks, group, 1, &peer, hidden);
  back_end.Group_free(&group);
  back_end.Group_free(&hidden);
  return rank;
}

void supply_communicator_records() {
  if (!needs_channels() && !lacks(with_emulation.Session_attach_buffer)) return;
  if (needs_channels()) at_world_start(make_world_carrier);
  follow_communicators(needs_channels() ? nullptr : &following_sessions);
  follow_groups();
  wrap(Stage::bookkeeping, with_emulation.Session_init, [](auto next, auto... arguments) {
    following_sessions.open();
    return next(arguments...);
  });
}

}  // namespace mpimux::emulate
