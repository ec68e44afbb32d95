// What lies around each of a rank's calls.
#include "simulate/functions.hpp"

#include <fmt/format.h>

#include <climits>

#include "simulate/rank.hpp"

namespace mpimux::simulate {
namespace {

Table repaired;

// SimGrid has only a stub for these, which ends the process. Its files hold no data.
constexpr std::string_view stubs[] = {"Cart_map",
                                      "Close_port",
                                      "Comm_accept",
                                      "Comm_connect",
                                      "Comm_idup",
                                      "Comm_join",
                                      "Comm_remote_",
                                      "Comm_spawn",
                                      "Dist_graph_",
                                      "File_",
                                      "Graph",
                                      "Improbe",
                                      "Imrecv",
                                      "Ineighbor_",
                                      "Intercomm_",
                                      "Lookup_name",
                                      "Mprobe",
                                      "Mrecv",
                                      "Neighbor_",
                                      "Open_port",
                                      "Pack_external",
                                      "Publish_name",
                                      "Register_datarep",
                                      "Type_create_darray",
                                      "Type_create_f90_",
                                      "Type_match_size",
                                      "Unpack_external",
                                      "Unpublish_name",
                                      "Win_test"};

bool is_stub(Function function) {
  const std::string_view name = mpi_name(function) + std::string_view("MPI_").size();
  return std::ranges::any_of(stubs, [&](std::string_view start) { return name.starts_with(start); });
}

template <class Wanted, class... Arguments>
constexpr bool takes = (std::is_same_v<Wanted, Arguments> || ...);

// MPI_BOTTOM is null in every other ABI, and so no converter looks for it.
template <bool has_buffers, class Argument>
Argument with_bottom(Argument argument) {
  if constexpr (has_buffers && takes<Argument, void*, const void*>) {
    if (argument == nullptr) return reinterpret_cast<Argument>(SimGrid::bottom);
  }
  return argument;
}

// SimGrid counts the bytes of a message in an int.
void check_size(int count, MPI_Datatype type) {
  MPI_Count size = 0;
  simgrid->quiet.Type_size_x(type, &size);
  if (size * count > INT_MAX)
    end_job(1, "a rank moves 2 GiB or more at once, which SimGrid cannot do. Use a smaller input.");
}

// All data of every call go through two functions inside SimGrid: one makes a message, and one copies.
void watch_sizes() {
  static constexpr std::string_view
      making = "_ZN7simgrid4smpi7RequestC1EPKviPNS0_8DatatypeElliPNS0_4CommEjPNS0_2OpE",
      copying = "_ZN7simgrid4smpi8Datatype4copyEPKviPS1_PviS4_";
  using Make = void (*)(void*, const void*, int, MPI_Datatype, long, long, int, MPI_Comm, unsigned, MPI_Op);
  using Copy = int (*)(const void*, int, MPI_Datatype, void*, int, MPI_Datatype);
  const Make make = [](void* request, const void* buffer, int count, MPI_Datatype type, long source,
                       long destination, int tag, MPI_Comm comm, unsigned flags, MPI_Op op) {
    static const auto original = simgrid->find<Make>(making.data());
    // A receive may have room to spare.
    constexpr unsigned sends = 4;
    if ((flags & sends) != 0) check_size(count, type);
    original(request, buffer, count, type, source, destination, tag, comm, flags, op);
  };
  const Copy copy = [](const void* from, int count, MPI_Datatype type, void* to, int room,
                       MPI_Datatype type_of_room) {
    static const auto original = simgrid->find<Copy>(copying.data());
    if (room > 0) check_size(count, type);
    if (room > 0) check_size(room, type_of_room);
    return original(from, count, type, to, room, type_of_room);
  };
  simgrid->library.rebind([&](std::string_view name) {
    return name == making ? address_of(make) : name == copying ? address_of(copy) : nullptr;
  });
}

// SimGrid's scans and nonblocking reductions combine the parts out of order, or without regard to gaps.
void check_reduction(Function function, MPI_Op op, MPI_Datatype type) {
  int commutes = 1;
  simgrid->quiet.Op_commutative(op, &commutes);
  if (commutes == 0 || (type != nullptr && is_derived(type))) {
    end_job(1,
            fmt::format(
                "SimGrid's {} is wrong with a derived datatype, or with an operator that does not commute. "
                "Only MPI_Reduce, MPI_Allreduce and MPI_Reduce_scatter take those.",
                mpi_name(function)));
  }
}

std::string peer_of(const auto&... /*arguments*/) { return {}; }
template <class Void>
std::string peer_of(Void* const& /*buffer*/, const int& /*count*/, const MPI_Datatype& /*type*/,
                    const int& peer, const int& tag, const auto&... /*rest*/) {
  return fmt::format(" with {} and {}", peer < 0 ? "any rank" : fmt::format("rank {}", peer),
                     tag < 0 ? "any tag" : fmt::format("tag {}", tag));
}

Rank& calling_rank(Function function) {
  Rank* rank = current_rank();
  if (rank != nullptr) return *rank;
  end_job(1,
          fmt::format("{} was called from a further thread or a forked child, which SimGrid cannot simulate. "
                      "Call MPI from the main thread only.",
                      mpi_name(function)));
}

template <Function function, class Result, class... Arguments>
Result call(Arguments... arguments) {
  constexpr bool has_buffers = takes<MPI_Datatype, Arguments...> || takes<const MPI_Datatype*, Arguments...>;
  [[maybe_unused]] constexpr bool moves_data =
      has_buffers && (takes<MPI_Comm, Arguments...> || takes<MPI_Win, Arguments...>);
  constexpr bool makes_request = takes<MPI_Request*, Arguments...> && std::is_same_v<Result, int>;
  Rank& rank = calling_rank(function);
  constexpr bool is_scan = function == Function::Scan || function == Function::Exscan;
  if constexpr ((makes_request || is_scan) && takes<MPI_Op, Arguments...> && takes<MPI_Comm, Arguments...>) {
    const std::tuple given(arguments...);
    check_reduction(function, std::get<MPI_Op>(given), std::get<MPI_Datatype>(given));
  }
  const Pause pause(rank);
  try {
    const Result result =
        reinterpret_cast<Result (*)(Arguments...)>(repaired[function])(with_bottom<moves_data>(arguments)...);
    if constexpr (makes_request) {
      MPI_Request* const request = std::get<MPI_Request*>(std::tuple(arguments...));
      if (result == MPI_SUCCESS && repaired[function] == simgrid->raising[function])
        *request = adopt_request(*request);
    }
    return result;
  } catch (...) {
    leave_if_stuck(rank, mpi_name(function) + peer_of(arguments...));
    throw;
  }
}

template <Function function, class Result, class... Arguments>
void* entry_for(Result (* /*signature*/)(Arguments...)) {
  return repaired[function] == nullptr ? nullptr : address_of(call<function, Result, Arguments...>);
}
template <Function function>
void* entry_for(decltype(Table::Pcontrol) /*signature*/) {
  return address_of(+[] { return MPI_SUCCESS; });
}

}  // namespace

Table functions_for_ranks() {
  for (const Function function : all_functions)
    repaired[function] = is_stub(function) ? nullptr : simgrid->raising[function];
  watch_sizes();
  repair_functions(repaired);
  replace_datatypes(repaired);
  replace_requests(repaired);
  separate_shared_objects(repaired);
  Table functions{};
#define MPIMUX_FUNCTION(name) functions[Function::name] = entry_for<Function::name>(functions.name);
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
  return functions;
}

}  // namespace mpimux::simulate
