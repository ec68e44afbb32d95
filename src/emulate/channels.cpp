// Channels lie on a hidden duplicate of the world, where the tag stands for the program's communicator,
// its tag and the pair's number. Making the duplicate is collective, so it is done at the start, for a
// program that names MPI_Psend_init or MPI_Precv_init. Without it, channels take the upper half of the tags
// of the program's own communicator.
#include "emulate/channels.hpp"

#include <map>
#include <tuple>

namespace mpimux::emulate {
namespace {

// An attribute of a communicator. All its members give it the same name.
struct Record {
  std::uint64_t name = 0;
  std::uint64_t children = 0;
  std::map<std::tuple<int, int, bool>, std::uint64_t> pairs;
};

std::recursive_mutex mutex;
MPI_Comm hidden_world = MPI_COMM_NULL;

std::uint64_t next_child(Record& parent) {
  const std::lock_guard lock(mutex);
  const std::uint64_t mixed = (parent.name + ++parent.children) * 0x9e3779b97f4a7c15;
  return mixed ^ mixed >> 29;
}

int keyval() {
  static const int made = [] {
    const auto copy = [](MPI_Comm, int, void*, void* parent, void* child, int* flag) {
      auto* record = new (std::nothrow) Record{next_child(*static_cast<Record*>(parent)), 0, {}};
      *static_cast<Record**>(child) = record;
      *flag = 1;
      return record == nullptr ? MPI_ERR_NO_MEM : MPI_SUCCESS;
    };
    const auto forget = [](MPI_Comm, int, void* record, void*) {
      return delete static_cast<Record*>(record), MPI_SUCCESS;
    };
    int number = MPI_KEYVAL_INVALID;
    check(own.Comm_create_keyval(copy, forget, &number, nullptr));
    return number;
  }();
  return made;
}

Record& record_of(MPI_Comm comm) {
  Record* record = nullptr;
  if (result_of<int>(own.Comm_get_attr, comm, keyval(), &record) == 0)
    check(own.Comm_set_attr(comm, keyval(), record = new Record));
  return *record;
}

// For the calls that make a communicator without copying attributes, and that all members of the parent make.
template <auto entry>
void name_children() {
  wrap(self.*entry, [](auto next, MPI_Comm parent, auto... rest) {
    check(next(parent, rest...));
    const std::uint64_t name = next_child(record_of(parent));
    MPI_Comm child = *std::get<MPI_Comm*>(std::tuple{rest...});
    if (child != MPI_COMM_NULL) record_of(child).name = name;
  });
}

void make_hidden_world() {
  check(own.Comm_dup(MPI_COMM_WORLD, &hidden_world));
  record_of(MPI_COMM_WORLD).name = 1ULL << 40;
  record_of(MPI_COMM_SELF).name = 1ULL << 50;
}

// MPI_UNDEFINED for a process of another job.
int world_rank_of(MPI_Comm comm, int peer) {
  auto* group = result_of<MPI_Group>(
      result_of<int>(own.Comm_test_inter, comm) != 0 ? own.Comm_remote_group : own.Comm_group, comm);
  auto* world = result_of<MPI_Group>(own.Comm_group, hidden_world);
  const int rank = result_of<int>(own.Group_translate_ranks, group, 1, &peer, world);
  own.Group_free(&group);
  own.Group_free(&world);
  return rank;
}

}  // namespace

Channel next_channel(MPI_Comm comm, int peer, int tag, bool sends) {
  int* last_tag = nullptr;
  for (MPI_Comm holder : {comm, MPI_COMM_WORLD}) {
    if (result_of<int>(own.Comm_get_attr, holder, MPI_TAG_UB, &last_tag) != 0) break;
  }
  require(last_tag != nullptr && tag >= 0 && tag <= *last_tag, MPI_ERR_TAG, comm);
  if (peer == MPI_PROC_NULL) return {comm, peer, tag};
  Record& record = record_of(comm);
  std::unique_lock lock(mutex);
  const std::uint64_t number = record.pairs[{peer, tag, sends}]++;
  lock.unlock();
  // Multiples of two irrational fractions keep nearby tags and numbers far apart.
  const std::uint64_t place = record.name + tag * 0x9e3779b97f4a7c15 + number * 0x6a09e667f3bcc909;
  const std::uint64_t half = *last_tag / 2;
  const int own_tag = *last_tag - static_cast<int>((place >> 32) * half >> 32);
  const int world_rank = hidden_world == MPI_COMM_NULL ? MPI_UNDEFINED : world_rank_of(comm, peer);
  return world_rank == MPI_UNDEFINED ? Channel{comm, peer, own_tag}
                                     : Channel{hidden_world, world_rank, own_tag};
}

void supply_channels() {
  const auto& around = surroundings();
  if (!lacks(self.Psend_init) || !around.is_one_program ||
      !(around.imports(Function::Psend_init) || around.imports(Function::Precv_init)))
    return;
  wrap(self.Init, [](auto next, auto... arguments) { check(next(arguments...)), make_hidden_world(); });
  wrap(self.Init_thread,
       [](auto next, auto... arguments) { check(next(arguments...)), make_hidden_world(); });
  name_children<&Table::Cart_create>();
  name_children<&Table::Cart_sub>();
  name_children<&Table::Comm_create>();
  name_children<&Table::Comm_split>();
  name_children<&Table::Comm_split_type>();
  name_children<&Table::Dist_graph_create>();
  name_children<&Table::Dist_graph_create_adjacent>();
  name_children<&Table::Graph_create>();
  name_children<&Table::Intercomm_merge>();
}

}  // namespace mpimux::emulate
