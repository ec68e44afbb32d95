// Communicators from groups, and splitting by hardware or by resource.
#include "emulate/infos.hpp"

namespace mpimux::emulate {
namespace {

int tag_for(const char* text) {
  require_pointers(text);
  return static_cast<int>(std::hash<std::string_view>{}(text) % 32767);
}

// These tags are apart from those of messages (MPI 5.0, section 7.4.2).
MPI_Comm comm_of(MPI_Group group, int tag) {
  return result_of<MPI_Comm>(own.Comm_create_group, MPI_COMM_WORLD, group, tag);
}

void set_up(MPI_Comm comm, MPI_Info info, MPI_Errhandler handler) {
  if (comm == MPI_COMM_NULL) return;
  check(own.Comm_set_errhandler(comm, handler == MPI_ERRHANDLER_NULL ? MPI_ERRORS_ARE_FATAL : handler));
  if (info != MPI_INFO_NULL) check(own.Comm_set_info(comm, info));
}

// A communicator of the two leaders, in the order of their world ranks, and the other one's rank in it.
std::pair<MPI_Comm, int> bridge(MPI_Group local, int local_leader, MPI_Group remote, int remote_leader,
                                int tag) {
  auto* world = result_of<MPI_Group>(own.Comm_group, MPI_COMM_WORLD);
  const int here = result_of<int>(own.Group_translate_ranks, local, 1, &local_leader, world);
  const int there = result_of<int>(own.Group_translate_ranks, remote, 1, &remote_leader, world);
  const std::array ranks{std::min(here, there), std::max(here, there)};
  auto* leaders = result_of<MPI_Group>(own.Group_incl, world, 2, ranks.data());
  MPI_Comm comm = comm_of(leaders, tag);
  own.Group_free(&leaders);
  own.Group_free(&world);
  return {comm, here < there ? 1 : 0};
}

void join_groups(MPI_Group local, int local_leader, MPI_Group remote, int remote_leader, const char* text,
                 MPI_Info info, MPI_Errhandler handler, MPI_Comm* made) {
  require_pointers(made);
  *made = MPI_COMM_NULL;
  if (local == MPI_GROUP_EMPTY || remote == MPI_GROUP_EMPTY) return;
  const int tag = tag_for(text);
  MPI_Comm near = comm_of(local, tag);
  const bool leads = result_of<int>(own.Comm_rank, near) == local_leader;
  auto [leaders, other] =
      leads ? bridge(local, local_leader, remote, remote_leader, tag) : std::pair{MPI_COMM_NULL, 0};
  const int code = own.Intercomm_create(near, local_leader, leaders, other, tag, made);
  if (leads) own.Comm_free(&leaders);
  own.Comm_free(&near);
  check(code);
  set_up(*made, info, handler);
}

// Shared memory is the one resource known here. For others the answer may be no communicator (MPI 5.0,
// section 7.4.2).
int split_by_type(decltype(Table::Comm_split_type) next, MPI_Comm comm, int type, int key, MPI_Info info,
                  MPI_Comm* made) {
  if (type == MPI_COMM_TYPE_RESOURCE_GUIDED) {
    if (const auto set = hint(info, "mpi_pset_name")) {
      return self.Comm_split(comm,
                             *set == "mpi://WORLD"  ? 0
                             : *set == "mpi://SELF" ? result_of<int>(own.Comm_rank, comm)
                                                    : MPI_UNDEFINED,
                             key, made);
    }
    type = MPI_COMM_TYPE_HW_GUIDED;
  }
  if (!lacks(self.Session_init) || (type != MPI_COMM_TYPE_HW_GUIDED && type != MPI_COMM_TYPE_HW_UNGUIDED))
    return next(comm, type, key, info, made);
  if (type == MPI_COMM_TYPE_HW_GUIDED) {
    return next(
        comm,
        hint(info, "mpi_hw_resource_type") == "mpi_shared_memory" ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, key,
        MPI_INFO_NULL, made);
  }
  check(next(comm, MPI_COMM_TYPE_SHARED, key, MPI_INFO_NULL, made));
  // An unguided split has to give a strict subset.
  if (result_of<int>(own.Comm_size, *made) == result_of<int>(own.Comm_size, comm)) return own.Comm_free(made);
  return info == MPI_INFO_NULL ? MPI_SUCCESS
                               : own.Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory");
}

}  // namespace

void supply_communicators() {
  define(self.Comm_create_from_group,
         [](MPI_Group group, const char* text, MPI_Info info, MPI_Errhandler handler, MPI_Comm* made) {
           require_pointers(made);
           *made = group == MPI_GROUP_EMPTY ? MPI_COMM_NULL : comm_of(group, tag_for(text));
           set_up(*made, info, handler);
         });
  define(self.Intercomm_create_from_groups, [](auto... arguments) { join_groups(arguments...); });
  if (lacks(self.Buffer_flush))
    wrap(self.Comm_split_type, [](auto... arguments) { return split_by_type(arguments...); });
}

}  // namespace mpimux::emulate
