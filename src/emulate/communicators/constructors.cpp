// The ways to make a communicator that MPI 4 added or changed.
#include "common/lengths.hpp"
#include "emulate/objects/infos.hpp"
#include "loader/environment.hpp"

namespace mpimux::emulate {
namespace {

int tag_for(const char* text) {
  require_pointers(text);
  return static_cast<int>(std::hash<std::string_view>{}(text) % 32767);
}

// These tags are apart from those of messages (MPI 5.0, section 7.4.2).
MPI_Comm comm_of(MPI_Group group, int tag) {
  return result_of<MPI_Comm>(back_end.Comm_create_group, MPI_COMM_WORLD, group, tag);
}

void set_up(MPI_Comm comm, MPI_Info info, MPI_Errhandler handler) {
  if (comm == MPI_COMM_NULL) return;
  check(internal_calls.Comm_set_errhandler(comm,
                                           handler == MPI_ERRHANDLER_NULL ? MPI_ERRORS_ARE_FATAL : handler));
  if (info != MPI_INFO_NULL) check(internal_calls.Comm_set_info(comm, info));
}

// A communicator of the two leaders, in the order of their world ranks, and the other one's rank in it.
std::pair<MPI_Comm, int> bridge(MPI_Group local, int local_leader, MPI_Group remote, int remote_leader,
                                int tag) {
  auto* world = result_of<MPI_Group>(back_end.Comm_group, MPI_COMM_WORLD);
  const int here = result_of<int>(back_end.Group_translate_ranks, local, 1, &local_leader, world);
  const int there = result_of<int>(back_end.Group_translate_ranks, remote, 1, &remote_leader, world);
  const std::array ranks{std::min(here, there), std::max(here, there)};
  auto* leaders = result_of<MPI_Group>(back_end.Group_incl, world, 2, ranks.data());
  MPI_Comm comm = comm_of(leaders, tag);
  back_end.Group_free(&leaders);
  back_end.Group_free(&world);
  return {comm, here < there ? 1 : 0};
}

void join_groups(MPI_Group local, int local_leader, MPI_Group remote, int remote_leader, const char* text,
                 MPI_Info info, MPI_Errhandler handler, MPI_Comm* made) {
  require_pointers(made);
  *made = MPI_COMM_NULL;
  if (local == MPI_GROUP_EMPTY || remote == MPI_GROUP_EMPTY) return;
  const int tag = tag_for(text);
  MPI_Comm near = comm_of(local, tag);
  const bool leads = result_of<int>(back_end.Comm_rank, near) == local_leader;
  auto [leaders, other] =
      leads ? bridge(local, local_leader, remote, remote_leader, tag) : std::pair{MPI_COMM_NULL, 0};
  const int code = back_end.Intercomm_create(near, local_leader, leaders, other, tag, made);
  if (leads) back_end.Comm_free(&leaders);
  back_end.Comm_free(&near);
  check(code);
  set_up(*made, info, handler);
}

// Shared memory is the one resource known here. For others the answer may be no communicator (MPI 5.0,
// section 7.4.2). All members of `comm` have given the same type.
int split_by_type(decltype(Table::Comm_split_type) next, MPI_Comm comm, int whole_size, int type, int key,
                  MPI_Info info, MPI_Comm* made) {
  if (type == MPI_COMM_TYPE_RESOURCE_GUIDED) {
    if (const auto set = hint(info, "mpi_pset_name")) {
      const int colour = *set == "mpi://WORLD"  ? 0
                         : *set == "mpi://SELF" ? result_of<int>(back_end.Comm_rank, comm)
                                                : MPI_UNDEFINED;
      return back_end.Comm_split(comm, colour, key, made);
    }
    if (surroundings().release.standard < 41) type = MPI_COMM_TYPE_HW_GUIDED;
  }
  const bool knows_hardware = surroundings().release.standard >= 40;
  if (knows_hardware || (type != MPI_COMM_TYPE_HW_GUIDED && type != MPI_COMM_TYPE_HW_UNGUIDED))
    return next(comm, type, key, info, made);
  if (type == MPI_COMM_TYPE_HW_GUIDED && hint(info, "mpi_hw_resource_type") != "mpi_shared_memory") {
    // Open MPI 5 knows more resources, though it reports MPI 3.1.
    const Release& release = surroundings().release;
    if (release.vendor == Vendor::openmpi && release.version >= 500) return next(comm, type, key, info, made);
    return next(comm, MPI_UNDEFINED, key, MPI_INFO_NULL, made);
  }
  check(next(comm, MPI_COMM_TYPE_SHARED, key, MPI_INFO_NULL, made));
  if (type == MPI_COMM_TYPE_HW_GUIDED) return MPI_SUCCESS;
  // An unguided split has to give a strict subset.
  if (result_of<int>(back_end.Comm_size, *made) == whole_size) return back_end.Comm_free(made);
  return info == MPI_INFO_NULL ? MPI_SUCCESS
                               : internal_calls.Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory");
}

template <class Duplicate, class... Results>
int with_no_hints(Duplicate duplicate, MPI_Comm comm, Results*... results) {
  require(((results != nullptr) && ...), MPI_ERR_ARG, comm);
  auto* none = result_of<MPI_Info>(back_end.Info_create);
  // MPICH 3.4 passes its assertions on even so.
  for (const char* assertion : {"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                "mpi_assert_exact_length", "mpi_assert_allow_overtaking"})
    back_end.Info_set(none, assertion, "false");
  const int code = duplicate(comm, none, results...);
  back_end.Info_free(&none);
  return code;
}

}  // namespace

// A rank that gives MPI_UNDEFINED cannot know what the others ask for, so those first leave it behind.
void split_by_resource() {
  wrap(Stage::emulation, with_emulation.Comm_split_type,
       [](auto next, MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
         if (comm == MPI_COMM_NULL || made == nullptr || result_of<int>(back_end.Comm_test_inter, comm) != 0)
           return next(comm, type, key, info, made);
         auto* taking_part =
             result_of<MPI_Comm>(back_end.Comm_split, comm, type == MPI_UNDEFINED ? MPI_UNDEFINED : 0, 0);
         *made = MPI_COMM_NULL;
         if (taking_part == MPI_COMM_NULL) return MPI_SUCCESS;
         const int code = guarded(
             [&] { return split_by_type(next, taking_part, length::members(comm), type, key, info, made); });
         back_end.Comm_free(&taking_part);
         return code;
       });
}

// For a resource that is not among these, the answer is no communicator.
void refuse_unknown_resources() {
  wrap(Stage::repair, with_emulation.Comm_split_type,
       [](auto next, MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
         const std::string name = loader::lower_case(hint(info, "mpi_hw_resource_type").value_or(""));
         const auto is_named = [&](const char* resource) { return name.find(resource) != std::string::npos; };
         const std::array known{
             "mpi_shared_memory", "machine", "node", "package", "socket", "numa", "cache", "core",
             "hwthread"};
         const bool is_guided = type == MPI_COMM_TYPE_HW_GUIDED || type == MPI_COMM_TYPE_RESOURCE_GUIDED;
         return next(comm,
                     is_guided && std::none_of(known.begin(), known.end(), is_named) ? MPI_UNDEFINED : type,
                     key, info, made);
       });
}

void prepare_parent_groups() {
  wrap(Stage::repair, with_emulation.Comm_create_group, [](auto next, MPI_Comm comm, auto... rest) {
    auto* group = result_of<MPI_Group>(back_end.Comm_group, comm);
    back_end.Group_free(&group);
    return next(comm, rest...);
  });
}

void drop_hints_in_duplicates() {
  wrap(Stage::repair, with_emulation.Comm_dup, [](auto /*next*/, auto... arguments) {
    return with_no_hints(back_end.Comm_dup_with_info, arguments...);
  });
  if (lacks(with_emulation.Comm_idup_with_info)) return;
  wrap(Stage::repair, with_emulation.Comm_idup, [](auto /*next*/, auto... arguments) {
    return with_no_hints(back_end.Comm_idup_with_info, arguments...);
  });
}

void supply_communicators() {
  define(with_emulation.Comm_create_from_group,
         [](MPI_Group group, const char* text, MPI_Info info, MPI_Errhandler handler, MPI_Comm* made) {
           require_pointers(made);
           *made = group == MPI_GROUP_EMPTY ? MPI_COMM_NULL : comm_of(group, tag_for(text));
           set_up(*made, info, handler);
         });
  define(with_emulation.Intercomm_create_from_groups, [](auto... arguments) { join_groups(arguments...); });
}

}  // namespace mpimux::emulate
