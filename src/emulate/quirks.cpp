// The table of quirks. A function that a back end simply lacks needs no row.
#include "emulate/quirks.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "emulate/features.hpp"

namespace mpimux::emulate {
namespace {

struct Releases {
  std::optional<Vendor> vendor;  // none stands for every vendor
  int first = 0, last = -1;      // versions, as in Release
  int before_standard = INT_MAX;

  [[nodiscard]] bool include(const Release& release) const {
    return vendor.value_or(release.vendor) == release.vendor && release.version >= first &&
           release.version <= last && release.standard < before_standard;
  }
};

constexpr Releases mpich(int first = 0, int last = INT_MAX) { return {Vendor::mpich, first, last}; }
constexpr Releases openmpi(int first = 0, int last = INT_MAX) { return {Vendor::openmpi, first, last}; }
constexpr Releases mvapich{Vendor::mvapich, 0, INT_MAX}, intel{Vendor::intel, 0, INT_MAX},
    simgrid{Vendor::simgrid, 0, INT_MAX};
constexpr Releases before_mpi(int standard) { return {std::nullopt, 0, INT_MAX, standard}; }

struct Quirk {
  const char* fault;  // `mpimux doctor` prints it
  std::array<Releases, 5> affected;
  // Functions that count as lacking, and so are emulated. A * stands for any letters.
  std::array<std::string_view, 16> replaced{};
  void (*repair)() = nullptr;
  void (*repair_in_own_abi)(const loader::Library&, Table&) = nullptr;
};

constexpr Quirk quirks[] = {
    // Wrong results.
    {.fault = "MPI_Alltoallw on one rank misplaces its block.",
     .affected = {openmpi()},
     .repair_in_own_abi = place_blocks_on_one_rank},
    {.fault = "MPI_Alltoallw_c on one rank misplaces its block.",
     .affected = {openmpi(600)},
     .replaced = {"Alltoallw_c"}},
    {.fault = "MPI_Allgatherv on one rank misplaces its block.",
     .affected = {mpich(400, 401)},
     .repair = gather_on_one_rank},
    {.fault = "MPI_Ialltoallw crashes on a communicator with a topology.",
     .affected = {openmpi(0, 499)},
     .repair_in_own_abi = pad_types_on_topologies},
    {.fault = "The queries of a persistent request's status complete it, and its status is lost.",
     .affected = {mpich(402), mvapich, intel},
     .replaced = {"Request_get_status_*"},
     .repair = keep_queried_statuses},
    {.fault = "A window whose base is no multiple of 16 is misplaced.",
     .affected = {mpich(400, 400)},
     .repair_in_own_abi = keep_window_base},
    {.fault = "Neighbourhood collectives swap the blocks of a neighbour that occurs more than once.",
     .affected = {mpich(), mvapich, intel, openmpi()},
     .repair = order_repeated_neighbours},
    {.fault = "MPI_Isendrecv leaves its status unset.",
     .affected = {mpich(400), mvapich, intel},
     .replaced = {"Isendrecv*"}},
    {.fault = "The calls that complete several requests fail on persistent collectives, or end them early.",
     .affected = {mpich(400), mvapich},
     .repair = shield_persistent_collectives},
    {.fault = "Persistent collectives cross if ranks start them in different orders.",
     .affected = {intel},
     .replaced = {"All*_init", "All*_init_c", "Barrier_init", "Bcast_init*", "Exscan_init*", "Gather*_init",
                  "Gather*_init_c", "Neighbor*_init", "Neighbor*_init_c", "Reduce*_init", "Reduce*_init_c",
                  "Sca*_init", "Sca*_init_c"}},
    {.fault = "MPI_Neighbor_alltoallw confuses the numbers of sources and destinations.",
     .affected = {mpich(400, 400)},
     .replaced = {"Neighbor_alltoallw", "Ineighbor_alltoallw", "Neighbor_alltoallw_init"},
     .repair = widen_neighbour_exchanges},
    {.fault = "The queries of a partitioned request's status leave it unset.",
     .affected = {mpich(400), mvapich, intel},
     .repair = shield_partitioned_requests},
    {.fault = "Large-count reductions, puts, gets and file calls fail on counts above 2^31.",
     .affected = {mpich(400, 499), mvapich, intel},
     .replaced = {"Allreduce*_c", "Iallreduce_c", "Reduce*_c", "Ireduce*_c", "Scan*_c", "Iscan_c",
                  "Exscan*_c", "Iexscan_c", "File_*_c"},
     .repair = split_large_transfers},
    {.fault = "Partitioned messages match without regard to their communicator.",
     .affected = {openmpi(500)},
     .replaced = {"Psend_init*", "Precv_init*", "Pready*", "Parrived"}},
    {.fault = "Sessions crash or fail when they start again, or before MPI_Init.",
     .affected = {mpich(400, 400), mvapich, intel},
     .replaced = {"Session_*", "Group_from_session_pset", "Comm_create_from_group",
                  "Intercomm_create_from_groups", "Buffer_*", "Comm_*_buffer", "Comm_*_buffer_c"}},
    {.fault = "MPI_Comm_create_group crashes unless the parent's group has been asked for.",
     .affected = {mpich(0, 499), mvapich, intel},
     .repair = prepare_parent_groups},
    {.fault = "A split by an unknown resource is made by node.",
     .affected = {intel},
     .repair = refuse_unknown_resources},
    {.fault = "MPI_Reduce over an intercommunicator refuses a null buffer that it does not use.",
     .affected = {mpich(400, 400)},
     .repair_in_own_abi = ignore_unused_buffer},
    {.fault = "A port cannot be opened if its name has over 255 characters.",
     .affected = {mpich(500), mvapich},
     .repair = allow_long_port_names},
    {.fault = "The status of a collective is uninitialised memory to Valgrind.",
     .affected = {openmpi()},
     .repair_in_own_abi = define_statuses_for_memcheck},
    {.fault = "A nested MPI_T_init_thread leaves the thread level unset.",
     .affected = {openmpi()},
     .repair = keep_tool_thread_level},
    {.fault = "Info keys and values have to be shorter than the standard ABI allows.",
     .affected = {openmpi(), simgrid},
     .replaced = {"Info_create_env", "Info_get_string"}},

    // What MPI 4.0 and 4.1 added to older calls.
    {.fault = "An error without an object goes to MPI_COMM_WORLD, not to MPI_COMM_SELF.",
     .affected = {mpich(0, 401), intel, openmpi(), simgrid},
     .repair = route_errors_to_self},
    {.fault = "MPI_ERRORS_ABORT is absent, or has no handler behind it.",
     .affected = {before_mpi(41)},
     .repair = supply_errors_abort},
    {.fault = "Error codes cannot be added or explained before the start and after the end.",
     .affected = {mpich(), mvapich, intel, openmpi(), simgrid},
     .repair = answer_errors_at_any_time},
    {.fault = "An error handler cannot be freed before the start.",
     .affected = {mpich(401)},
     .repair = free_handlers_at_any_time},
    {.fault = "MPI_Comm_dup passes hints on.",
     .affected = {mpich(0, 399), intel},
     .repair = drop_hints_in_duplicates},
    {.fault = "MPI_Alloc_mem ignores mpi_minimum_memory_alignment.",
     .affected = {mpich(0, 399), intel, openmpi(0, 499), simgrid},
     .repair = align_memory},
    {.fault = "MPI_Win_allocate ignores mpi_minimum_memory_alignment.",
     .affected = {mpich(), mvapich, intel, openmpi(), simgrid},
     .repair = align_windows},
    {.fault = "MPI_Comm_split_type cannot split by resource or by process set.",
     .affected = {before_mpi(41), mvapich, intel},
     .repair = split_by_resource},
    {.fault = "A buffer for MPI_Bsend cannot be automatic or be flushed.",
     .affected = {before_mpi(41)},
     .replaced = {"Buffer_*"}},
    {.fault = "Some predefined datatypes are only further names of others.",
     .affected = {simgrid},
     .repair = name_duplicated_datatypes},
    {.fault = "Null handles have no names.", .affected = {before_mpi(41)}, .repair = name_null_handles},
    {.fault = "MPI_Win_shared_query takes only shared windows.",
     .affected = {before_mpi(41), intel},
     .repair = query_any_window},
    {.fault = "Info objects do not report mpi_memory_alloc_kinds.",
     .affected = {before_mpi(41)},
     .repair = report_memory_kinds},
};

template <class Visit>
void for_each_quirk(const Release& release, Visit visit) {
  for (const Quirk& quirk : quirks) {
    if (std::any_of(quirk.affected.begin(), quirk.affected.end(),
                    [&](const Releases& each) { return each.include(release); }))
      visit(quirk);
  }
}

std::string_view short_name(Function function) { return mpi_name(function) + std::strlen("MPI_"); }

// The functions are sorted by name.
void add_matches(std::string_view pattern, FunctionSet& found) {
  const std::size_t star = pattern.find('*');
  const std::string_view head = pattern.substr(0, star);
  const auto* function =
      std::lower_bound(all_functions.begin(), all_functions.end(), head,
                       [](Function each, std::string_view name) { return short_name(each) < name; });
  for (; function != all_functions.end() && short_name(*function).starts_with(head); ++function) {
    const std::string_view rest = short_name(*function).substr(head.size());
    if (star == std::string_view::npos ? rest.empty() : rest.ends_with(pattern.substr(star + 1)))
      found.add(*function);
  }
}

}  // namespace

Release release_of(const Table& functions, std::string_view lineage) {
  Release release;
  int major = 0;
  int minor = 0;
  if (functions.Get_version != nullptr) functions.Get_version(&major, &minor);
  release.standard = 10 * major + minor;
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  if (functions.Get_library_version != nullptr) functions.Get_library_version(text.data(), &length);
  for (const auto& [vendor, format] : {std::pair{Vendor::mpich, "MPICH Version: %d.%d"},
                                       {Vendor::mvapich, "MVAPICH Version: %d.%d"},
                                       {Vendor::intel, "Intel(R) MPI Library %d.%d"},
                                       {Vendor::openmpi, "Open MPI v%d.%d"},
                                       {Vendor::simgrid, "SMPI Version %d.%d"}}) {
    // IBM puts its own number in Open MPI's words.
    if (std::sscanf(text.c_str(), format, &major, &minor) == 2 &&
        text.find("Spectrum MPI") == std::string::npos)
      return {vendor, 100 * major + minor, release.standard};
  }
  // A derivative with numbers of its own, as Cray's, counts as the oldest release that it can stem from.
  if (lineage == "openmpi") return {Vendor::openmpi, release.standard < 50 ? 401 : 600, release.standard};
  if (lineage == "other") return release;
  return {Vendor::mpich,
          release.standard < 40    ? 304
          : release.standard == 40 ? 400
          : release.standard == 41 ? 402
                                   : 500,
          release.standard};
}

void repair_in_own_abi(const Release& release, const loader::Library& library, Table& functions) {
  for_each_quirk(release, [&](const Quirk& quirk) {
    if (quirk.repair_in_own_abi != nullptr) quirk.repair_in_own_abi(library, functions);
  });
}

FunctionSet replaced_functions(const Release& release) {
  FunctionSet replaced;
  for_each_quirk(release, [&](const Quirk& quirk) {
    for (const std::string_view pattern : quirk.replaced) {
      if (!pattern.empty()) add_matches(pattern, replaced);
    }
  });
  return replaced;
}

void add_repairs(const Release& release) {
  for_each_quirk(release, [](const Quirk& quirk) {
    if (quirk.repair != nullptr) quirk.repair();
  });
}

const char* nth_quirk(const Release& release, int index) {
  const char* fault = nullptr;
  for_each_quirk(release, [&](const Quirk& quirk) {
    if (index-- == 0) fault = quirk.fault;
  });
  return fault;
}

}  // namespace mpimux::emulate
