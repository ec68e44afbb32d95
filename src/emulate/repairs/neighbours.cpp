// The blocks of a neighbour that occurs more than once, as in a periodic dimension of one or two ranks.
//
// Back ends match them in the order of the receive buffer, or in reverse, and differently in each form of the
// call. So such a rank always makes the w-form, whose order it has tried out alone, with its blocks
// rearranged to suit.
#include <algorithm>
#include <map>

#include "emulate/collectives/form.hpp"

namespace mpimux::emulate {
namespace {

enum class Order { right, forward, reversed };

LateRoute rearranging;

bool has_repeats(std::vector<int> ranks) {
  std::erase(ranks, MPI_PROC_NULL);
  std::sort(ranks.begin(), ranks.end());
  return std::adjacent_find(ranks.begin(), ranks.end()) != ranks.end();
}

// A communicator of this rank alone, with four edges to itself.
MPI_Comm make_loops(MPI_Comm comm, bool as_grid) {
  auto* group = result_of<MPI_Group>(back_end.Comm_group, comm);
  const int rank = result_of<int>(back_end.Comm_rank, comm);
  auto* own = result_of<MPI_Group>(back_end.Group_incl, group, 1, &rank);
  // Not from `comm`, whose topology Open MPI 5 would pass on.
  const bool has_world = result_of<int>(back_end.Initialized) > result_of<int>(back_end.Finalized);
  auto* alone = has_world ? result_of<MPI_Comm>(back_end.Comm_split, MPI_COMM_SELF, 0, 0)
                          : result_of<MPI_Comm>(back_end.Comm_create_from_group, own, "mpimux", MPI_INFO_NULL,
                                                MPI_ERRORS_ARE_FATAL);
  const std::array ones{1, 1};
  const std::array<int, 4> self{};
  auto* loops = as_grid
                    ? result_of<MPI_Comm>(back_end.Cart_create, alone, 2, ones.data(), ones.data(), 0)
                    : result_of<MPI_Comm>(back_end.Dist_graph_create_adjacent, alone, 4, self.data(),
                                          MPI_UNWEIGHTED, 4, self.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, 0);
  back_end.Comm_free(&alone);
  back_end.Group_free(&own);
  back_end.Group_free(&group);
  return loops;
}

Order try_out(Form form, bool as_grid) {
  MPI_Request request = MPI_REQUEST_NULL;
  form.comm = make_loops(form.comm, as_grid);
  form.info = MPI_INFO_NULL;
  if (form.request != nullptr) form.request = &request;
  const std::array sent{0, 1, 2, 3};
  std::array<int, 4> received{};
  exchange_with_neighbours(back_end, sent.data(), blocks_of(1, MPI_INT), received.data(),
                           blocks_of(1, MPI_INT), form);
  if (form.persistent) check(internal_calls.Start(&request));
  check(internal_calls.Wait(&request, MPI_STATUS_IGNORE));
  if (form.persistent) check(internal_calls.Request_free(&request));
  back_end.Comm_free(&form.comm);
  return received[0] == (as_grid ? 1 : 0) ? Order::right
         : received[0] == 0               ? Order::forward
                                          : Order::reversed;
}

Order order_of(const Form& form, bool as_grid) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::tuple<bool, bool, bool>, Order>;
  const std::lock_guard lock(mutex);
  const std::tuple kind{form.request != nullptr, form.persistent, as_grid};
  if (!known.contains(kind)) known[kind] = try_out(form, as_grid);
  return known[kind];
}

// For each place in the back end's call, the program's block that the message there is meant for.
std::vector<int> rearranged(const Neighbours& neighbours, Order order) {
  std::map<int, std::vector<int>> places_by_peer;
  std::map<int, std::vector<int>> meant_by_peer;
  const auto count = static_cast<int>(neighbours.sources.size());
  for (int i = 0; i < count; ++i) {
    places_by_peer[neighbours.sources[i]].push_back(i);
    const int meant = order == Order::right ? i : neighbours.nth_received(i);
    meant_by_peer[neighbours.sources[meant]].push_back(meant);
  }
  std::vector<int> blocks(count);
  for (auto& [peer, places] : places_by_peer) {
    if (order == Order::reversed) std::reverse(places.begin(), places.end());
    for (std::size_t nth = 0; nth < places.size(); ++nth) blocks[places[nth]] = meant_by_peer[peer][nth];
  }
  return blocks;
}

// An attribute of each communicator in which this rank has a repeated neighbour.
struct Repeats {
  bool is_grid;
  std::array<std::vector<int>, 3> blocks_by_order;
};

int keyval() {
  static const int made = [] {
    const auto copy = [](MPI_Comm, int, void*, void* original, void* duplicate, int* flag) {
      *flag = 1;
      return guarded(
          [&] { *static_cast<Repeats**>(duplicate) = new Repeats(*static_cast<Repeats*>(original)); });
    };
    const auto forget = [](MPI_Comm, int, void* repeats, void*) {
      delete static_cast<Repeats*>(repeats);
      return MPI_SUCCESS;
    };
    int number = MPI_KEYVAL_INVALID;
    check(back_end.Comm_create_keyval(copy, forget, &number, nullptr));
    return number;
  }();
  return made;
}

void note_repeats(MPI_Comm comm) {
  const Neighbours neighbours(comm);
  if (!has_repeats(neighbours.sources)) return;
  check(back_end.Comm_set_attr(
      comm, keyval(),
      new Repeats{neighbours.is_grid,
                  {rearranged(neighbours, Order::right), rearranged(neighbours, Order::forward),
                   rearranged(neighbours, Order::reversed)}}));
  rearranging.open();
}

// A buffer is described by two arguments in the uniform call, and by three in the others.
template <std::size_t per_side, class... Arguments>
int in_order(int (*next)(Arguments...), Arguments... arguments) {
  const std::tuple all{arguments...};
  const Repeats* repeats = nullptr;
  if (result_of<int>(back_end.Comm_get_attr, std::get<MPI_Comm>(all), keyval(), &repeats) == 0)
    return next(arguments...);
  const auto side = [&]<std::size_t first, std::size_t... nth>(std::index_sequence<nth...>) {
    return blocks_of(std::get<first + nth>(all)...);
  };
  const Form form = [&]<std::size_t... nth>(std::index_sequence<nth...>) {
    return Form(std::get<2 * per_side + 2 + nth>(all)...);
  }
  (std::make_index_sequence<sizeof...(Arguments) - 2 * per_side - 2>{});
  constexpr auto described = std::make_index_sequence<per_side>{};
  const auto& blocks = repeats->blocks_by_order[static_cast<int>(order_of(form, repeats->is_grid))];
  const Side received = side.template operator()<per_side + 2>(described);
  exchange_with_neighbours(
      back_end, std::get<0>(all), side.template operator()<1>(described), std::get<per_side + 1>(all),
      [&](int i) { return received(blocks[i]); }, form);
  return MPI_SUCCESS;
}

}  // namespace

void order_repeated_neighbours() {
  wrap_each<&Table::Cart_create, &Table::Cart_sub, &Table::Graph_create, &Table::Dist_graph_create,
            &Table::Dist_graph_create_adjacent>(Stage::repair, [](auto next, auto... arguments) {
    check(next(arguments...));
    note_repeats(*argument_of_type<MPI_Comm*>(arguments...));
  });
  wrap_each<&Table::Neighbor_alltoall, &Table::Ineighbor_alltoall, &Table::Neighbor_alltoall_init,
            &Table::Neighbor_alltoall_c, &Table::Ineighbor_alltoall_c, &Table::Neighbor_alltoall_init_c>(
      Stage::repair, [](auto... arguments) { return in_order<2>(arguments...); }, &rearranging);
  wrap_each<&Table::Neighbor_alltoallv, &Table::Neighbor_alltoallv_c, &Table::Ineighbor_alltoallv,
            &Table::Ineighbor_alltoallv_c, &Table::Neighbor_alltoallv_init, &Table::Neighbor_alltoallv_init_c,
            &Table::Neighbor_alltoallw, &Table::Neighbor_alltoallw_c, &Table::Ineighbor_alltoallw,
            &Table::Ineighbor_alltoallw_c, &Table::Neighbor_alltoallw_init,
            &Table::Neighbor_alltoallw_init_c>(
      Stage::repair, [](auto... arguments) { return in_order<3>(arguments...); }, &rearranging);
}

}  // namespace mpimux::emulate
