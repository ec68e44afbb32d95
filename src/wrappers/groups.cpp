// Keeps track of communicators and windows.
#include "wrappers/groups.hpp"

#include <map>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "wrappers/group_ranks.hpp"
#include "wrappers/run.hpp"

namespace mpimux::record {
namespace {

struct Members {
  int number;
  const std::vector<int>* world_ranks;
};

struct Known {
  Group group;
  Members local, remote;  // the same in an intracommunicator
};

struct Registry {
  std::recursive_mutex mutex;
  std::map<std::vector<int>, int> member_lists;
  std::map<std::pair<int, int>, int> made_between;
  std::unordered_map<const void*, Known> by_handle;
  int next_number = 0;
};

Registry& registry() {
  static auto& the_registry = *new Registry;
  return the_registry;
}

// "0-3,7" for 0, 1, 2, 3, 7; "?" for a process outside the world.
std::string ranges(const std::vector<int>& ranks) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (ranks[first] >= 0 && last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += (text.empty() ? "" : ",") + (ranks[first] < 0 ? "?" : std::to_string(ranks[first]));
    if (last > first) text += "-" + std::to_string(ranks[last]);
  }
  return text;
}

Members members_of(MPI_Group group) {
  int size = 0;
  int relation = MPI_UNEQUAL;
  internal_calls.Group_size(group, &size);
  internal_calls.Group_compare(group, run().world, &relation);
  std::vector<int> ranks =
      relation == MPI_IDENT ? std::vector<int>(size) : ranks_in(run().world, group, size);
  if (relation == MPI_IDENT) std::iota(ranks.begin(), ranks.end(), 0);
  internal_calls.Group_free(&group);
  auto& lists = registry().member_lists;
  const auto [entry, added] = lists.try_emplace(std::move(ranks), static_cast<int>(lists.size()));
  if (added) run().note("group", entry->second, ranges(entry->first));
  return {entry->second, &entry->first};
}

// Every member makes its communicators over one group in the same order, so the members and that ordinal
// name a communicator on all ranks without a message.
const Known& add(const void* handle, Members local, Members remote, const char* sort, bool counted) {
  const int number = registry().next_number++;
  const int ordinal = counted ? ++registry().made_between[{local.number, remote.number}] : 0;
  if (Run::kind == std::string_view("trace"))
    run().note("comm", number, sort, local.number, remote.number, ordinal);
  const Group group{number, static_cast<unsigned>(remote.world_ranks->size()), remote.world_ranks->data()};
  return registry().by_handle[handle] = {group, local, remote};
}

const Known* known_comm(MPI_Comm comm) {
  if (const auto found = registry().by_handle.find(comm); found != registry().by_handle.end())
    return &found->second;
  MPI_Group group = MPI_GROUP_NULL;
  int inter = 0;
  if (comm == nullptr || comm == MPI_COMM_NULL || run().world == MPI_GROUP_NULL) return nullptr;
  if (internal_calls.Comm_group(comm, &group) != MPI_SUCCESS) return nullptr;
  const Members local = members_of(group);
  internal_calls.Comm_test_inter(comm, &inter);
  const Members remote =
      inter != 0 && internal_calls.Comm_remote_group(comm, &group) == MPI_SUCCESS ? members_of(group) : local;
  const bool predefined = comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF;
  return &add(comm, local, remote,
              comm == MPI_COMM_WORLD ? "world"
              : predefined           ? "self"
                                     : "comm",
              !predefined);
}

}  // namespace

void add_group(MPI_Comm comm, MPI_Comm model) noexcept {
  const std::lock_guard lock(registry().mutex);
  const Known* known = known_comm(model);
  if (known != nullptr && comm != model) add(comm, known->local, known->remote, "comm", true);
}

void forget_group(const void* handle) noexcept {
  const std::lock_guard lock(registry().mutex);
  registry().by_handle.erase(handle);
  ++Groups::era;
}

const Group& Groups::fill(Entry& entry, MPI_Comm comm) noexcept {
  const std::lock_guard lock(registry().mutex);
  const Known* known = known_comm(comm);
  entry = {comm, known == nullptr ? 0 : era.load(), known == nullptr ? Group{} : known->group};
  return entry.group;
}

const Group& Groups::fill(Entry& entry, MPI_Win win) noexcept {
  const std::lock_guard lock(registry().mutex);
  MPI_Group group = MPI_GROUP_NULL;
  entry = {};
  if (const auto found = registry().by_handle.find(win); found != registry().by_handle.end()) {
    entry = {win, era, found->second.group};
  } else if (win != nullptr && win != MPI_WIN_NULL &&
             internal_calls.Win_get_group(win, &group) == MPI_SUCCESS) {
    const Members members = members_of(group);
    entry = {win, era, add(win, members, members, "window", false).group};
  }
  return entry.group;
}

}  // namespace mpimux::record
