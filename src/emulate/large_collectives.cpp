// The large-count collectives that take arrays of counts, and the reductions that scatter.
//
// A rank knows only its own counts and places, yet all must make the same call. So they make the w-form,
// where a datatype can stand for any one block. The blocking gathers and scatters, whose own algorithms are
// much cheaper, first agree on whether everything fits.
#include <algorithm>
#include <numeric>

#include "dispatch/lasting.hpp"
#include "dispatch/lengths.hpp"
#include "emulate/large_types.hpp"
#include "emulate/operation.hpp"
#include "emulate/packing.hpp"

namespace mpimux::emulate {
namespace {

using Count = MPI_Count;
using Counts = const MPI_Count*;
using Places = const MPI_Aint*;
using Types = const MPI_Datatype*;

// The last arguments of a call, which tell its form.
struct Form {
  explicit Form(MPI_Comm given, MPI_Request* made = nullptr) : comm(given), request(made) {
    require(comm != MPI_COMM_NULL, MPI_ERR_COMM);
  }
  Form(MPI_Comm given, MPI_Info hints, MPI_Request* made) : Form(given, made) {
    persistent = true, info = hints;
  }

  template <class Blocking, class Nonblocking, class Persistent, class... Arguments>
  void call(Blocking blocking, Nonblocking nonblocking, Persistent initialise, Arguments... arguments) const {
    check(persistent           ? initialise(arguments..., comm, info, request)
          : request != nullptr ? nonblocking(arguments..., comm, request)
                               : blocking(arguments..., comm));
  }

  MPI_Comm comm;
  MPI_Request* request;
  MPI_Info info = MPI_INFO_NULL;
  bool persistent = false;
};

// Arrays for the plain call, in one allocation that can be left to a request.
class Arrays {
 public:
  explicit Arrays(std::size_t bytes) : memory_(std::malloc(bytes + 1)) {
    require(memory_ != nullptr, MPI_ERR_NO_MEM);
  }
  Arrays(const Arrays&) = delete;
  Arrays& operator=(const Arrays&) = delete;
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it supposes that malloc may return MPI_IN_PLACE
  ~Arrays() { std::free(memory_); }

  template <class Element>
  Element* take(std::size_t count) {
    return static_cast<Element*>(advanced(memory_, std::exchange(used_, used_ + count * sizeof(MPI_Aint))));
  }
  void leave_to(const Form& form) {
    if (form.request != nullptr)
      keep_until_reused(reinterpret_cast<std::intptr_t>(*form.request), std::exchange(memory_, nullptr));
  }

 private:
  void* memory_;
  std::size_t used_ = 0;
};

using Side = std::function<Block(int)>;
const Block nothing{0, 0, MPI_BYTE};

Side uniform(Counts counts, Places places, MPI_Datatype type, MPI_Comm comm) {
  return [=, extent = Count{0}](int i) mutable {
    require(counts != nullptr && places != nullptr, MPI_ERR_ARG, comm);
    require(type != MPI_DATATYPE_NULL, MPI_ERR_TYPE, comm);
    if (extent == 0) extent = extent_of(type);
    return Block{counts[i], times(places[i], extent), type};
  };
}

Side mixed(Counts counts, Places places, Types types, MPI_Comm comm) {
  return [=](int i) {
    require(counts != nullptr && places != nullptr && types != nullptr, MPI_ERR_ARG, comm);
    return Block{counts[i], places[i], types[i]};
  };
}

// Among neighbours the plain call's places are wide already.
template <bool among_neighbours>
void exchange(const void* sendbuf, const Side& sent, void* recvbuf, const Side& received, const Form& form) {
  using Place = std::conditional_t<among_neighbours, MPI_Aint, int>;
  const int outward = among_neighbours ? length::out_degree(form.comm) : length::peers(form.comm);
  const int inward = among_neighbours ? length::in_degree(form.comm) : outward;
  Arrays arrays(3 * sizeof(MPI_Aint) * (outward + inward));
  std::vector<Type> made;
  const auto narrowed = [&](int count, const Side& side) {
    const std::tuple all{arrays.take<int>(count), arrays.take<Place>(count),
                         arrays.take<MPI_Datatype>(count)};
    for (int i = 0; i < count; ++i) {
      Block block = side(i);
      require(block.length >= 0, MPI_ERR_COUNT, form.comm);
      if (block.length == 0) block = nothing;
      if (!fits(block.length) || block.place != static_cast<Place>(block.place)) {
        block = {1, 0, made.emplace_back(joined(1, [&](Count) { return block; })).committed()};
      }
      std::get<0>(all)[i] = static_cast<int>(block.length);
      std::get<1>(all)[i] = static_cast<Place>(block.place);
      std::get<2>(all)[i] = block.type;
    }
    return all;
  };
  const auto [sendcounts, sendplaces, sendtypes] =
      narrowed(outward, sendbuf == MPI_IN_PLACE ? [](int) { return nothing; } : sent);
  const auto [recvcounts, recvplaces, recvtypes] = narrowed(inward, received);
  if constexpr (among_neighbours) {
    form.call(self.Neighbor_alltoallw, self.Ineighbor_alltoallw, self.Neighbor_alltoallw_init, sendbuf,
              sendcounts, sendplaces, sendtypes, recvbuf, recvcounts, recvplaces, recvtypes);
  } else {
    form.call(self.Alltoallw, self.Ialltoallw, self.Alltoallw_init, sendbuf, sendcounts, sendplaces,
              sendtypes, recvbuf, recvcounts, recvplaces, recvtypes);
  }
  arrays.leave_to(form);
}

// The counts and places of a blocking call, if they and `count` fit on every rank.
class Agreed {
 public:
  Agreed(int length, Counts counts, Places places, Count count, const Form& form) {
    if (form.request != nullptr) return;
    require(length == 0 || (counts != nullptr && places != nullptr), MPI_ERR_ARG, form.comm);
    // Back ends add the counts up in an int.
    int here = fits(count) && std::all_of(counts, counts + length, fits) &&
               fits(std::accumulate(counts, counts + length, Count{0})) &&
               std::all_of(places, places + length, fits);
    // Over an intercommunicator a group hears only of the other, and so of itself in a second round.
    for (int round = result_of<int>(own.Comm_test_inter, form.comm) != 0 ? 2 : 1; round > 0;
         --round, here = all_fit_ &= here) {
      check(own.Allreduce(&here, &all_fit_, 1, MPI_INT, MPI_MIN, form.comm));
    }
    narrow_counts.assign(counts, counts + length);
    narrow_places.assign(places, places + length);
  }
  explicit operator bool() const { return all_fit_ != 0; }

  std::vector<int> narrow_counts, narrow_places;

 private:
  int all_fit_ = 0;
};

// A gather, or with `from_root` a scatter. `one` is the side that every rank has, and `many` the root's.
template <bool from_root>
void rooted(const void* one, Count count, MPI_Datatype type, const void* many, Counts counts, Places places,
            MPI_Datatype many_type, int root, const Form& form) {
  const bool inter = result_of<int>(own.Comm_test_inter, form.comm) != 0;
  require((root >= 0 && root < length::peers(form.comm)) ||
              (inter && (root == MPI_ROOT || root == MPI_PROC_NULL)),
          MPI_ERR_ROOT, form.comm);
  const int blocks = length::peers_at_root(form.comm, root);
  const bool in_place = one == MPI_IN_PLACE;
  if (in_place || root < 0) count = 0;
  if (const Agreed agreed(blocks, counts, places, count, form); agreed) {
    const int* narrow_counts = agreed.narrow_counts.data();
    const int* narrow_places = agreed.narrow_places.data();
    return check(from_root
                     ? self.Scatterv(many, narrow_counts, narrow_places, many_type, const_cast<void*>(one),
                                     static_cast<int>(count), type, root, form.comm)
                     : self.Gatherv(one, static_cast<int>(count), type, const_cast<void*>(many),
                                    narrow_counts, narrow_places, many_type, root, form.comm));
  }
  const Side single = [&](int i) { return i == root ? Block{count, 0, type} : nothing; };
  const Side each = [&, all = uniform(counts, places, many_type, form.comm)](int i) {
    return blocks == 0 || (in_place && i == root) ? nothing : all(i);
  };
  // An unused buffer must not look like the other one, which MPICH refuses.
  static char unused[2];
  if (count == 0) one = unused;
  if (blocks == 0) many = unused + 1;
  exchange<false>(from_root ? many : one, from_root ? each : single,
                  const_cast<void*>(from_root ? one : many), from_root ? single : each, form);
}

void gather_all(const void* sendbuf, Count count, MPI_Datatype type, void* recvbuf, Counts counts,
                Places places, MPI_Datatype recvtype, const Form& form) {
  const bool in_place = sendbuf == MPI_IN_PLACE;
  if (in_place) count = 0;
  if (const Agreed agreed(length::peers(form.comm), counts, places, count, form); agreed) {
    return check(self.Allgatherv(sendbuf, static_cast<int>(count), type, recvbuf, agreed.narrow_counts.data(),
                                 agreed.narrow_places.data(), recvtype, form.comm));
  }
  const Side all = uniform(counts, places, recvtype, form.comm);
  if (!in_place)
    return exchange<false>(
        sendbuf,
        [&](int) {
          return Block{count, 0, type};
        },
        recvbuf, all, form);
  // The own block is sent from an address next to the buffer's, as the two must differ.
  const int rank = result_of<int>(own.Comm_rank, form.comm);
  Block mine = all(rank);
  ++mine.place;
  exchange<false>(
      advanced(recvbuf, -1), [&](int i) { return i == rank ? nothing : mine; }, recvbuf,
      [&](int i) { return i == rank ? nothing : all(i); }, form);
}

// Reduces the whole vector, of which each rank then keeps its share.
class ReduceScatter : public Operation {
 public:
  ReduceScatter(const void* sendbuf, void* recvbuf, Count total, Count before, Count mine, MPI_Datatype type,
                MPI_Op op, const Form& form)
      : Operation(form.persistent), recvbuf_(recvbuf), mine_(mine), element_(contiguous(1, type)) {
    const Count extent = extent_of(type);
    Count lower = 0;
    Count true_extent = 0;
    check(own.Type_get_true_extent_x(type, &lower, &true_extent));
    const Count reach = times(total - 1, extent);
    memory_ = std::make_unique_for_overwrite<char[]>(std::abs(reach) + true_extent);
    void* whole = advanced<void>(memory_.get(), -lower - std::min<Count>(reach, 0));
    share_ = advanced(whole, before * extent);
    Form part = form;
    if (form.request != nullptr) part.request = add_part();
    part.call(self.Allreduce_c, self.Iallreduce_c, self.Allreduce_init_c,
              sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, whole, total, type, op);
  }

  void keep_share() { copy_data(share_, mine_, element_.committed(), recvbuf_, mine_, element_); }

 private:
  void finish(MPI_Status& /*status*/) override { keep_share(); }

  void *recvbuf_, *share_ = nullptr;
  Count mine_;
  Type element_;
  std::unique_ptr<char[]> memory_;
};

// All ranks know the total. `counts` is null if each gets `count`.
void reduce_scatter(const void* sendbuf, void* recvbuf, Counts counts, Count count, MPI_Datatype type,
                    MPI_Op op, const Form& form) {
  const int members = length::members(form.comm);
  const auto sum_below = [&](int rank) {
    return counts == nullptr ? times(count, rank) : std::accumulate(counts, counts + rank, Count{0});
  };
  require(counts == nullptr ? count >= 0 : *std::min_element(counts, counts + members) >= 0, MPI_ERR_COUNT,
          form.comm);
  const Count total = sum_below(members);
  if (!fits(total)) {
    const int rank = result_of<int>(own.Comm_rank, form.comm);
    auto operation = std::make_unique<ReduceScatter>(
        sendbuf, recvbuf, total, sum_below(rank), counts == nullptr ? count : counts[rank], type, op, form);
    return form.request == nullptr ? operation->keep_share()
                                   : Operation::issue(std::move(operation), form.comm, form.request);
  }
  if (counts == nullptr) {
    return form.call(self.Reduce_scatter_block, self.Ireduce_scatter_block, self.Reduce_scatter_block_init,
                     sendbuf, recvbuf, static_cast<int>(count), type, op);
  }
  Arrays arrays(members * sizeof(MPI_Aint));
  int* narrow = arrays.take<int>(members);
  std::copy_n(counts, members, narrow);
  form.call(self.Reduce_scatter, self.Ireduce_scatter, self.Reduce_scatter_init, sendbuf, recvbuf, narrow,
            type, op);
  arrays.leave_to(form);
}

template <class Body, class... Entries>
void define_forms(Body body, Entries&... entries) {
  (define(entries, body), ...);
}

template <class Body, class... Entries>
void define_reductions(Body body, Entries&... entries) {
  (define(entries, body, surroundings().has_hollow_large_counts), ...);
}

template <bool among_neighbours>
constexpr auto all_to_all_v = [](const void* sendbuf, Counts sendcounts, Places sendplaces,
                                 MPI_Datatype sendtype, void* recvbuf, Counts recvcounts, Places recvplaces,
                                 MPI_Datatype recvtype, auto... last) {
  const Form form(last...);
  exchange<among_neighbours>(sendbuf, uniform(sendcounts, sendplaces, sendtype, form.comm), recvbuf,
                             uniform(recvcounts, recvplaces, recvtype, form.comm), form);
};

template <bool among_neighbours>
constexpr auto all_to_all_w = [](const void* sendbuf, Counts sendcounts, Places sendplaces, Types sendtypes,
                                 void* recvbuf, Counts recvcounts, Places recvplaces, Types recvtypes,
                                 auto... last) {
  const Form form(last...);
  exchange<among_neighbours>(sendbuf, mixed(sendcounts, sendplaces, sendtypes, form.comm), recvbuf,
                             mixed(recvcounts, recvplaces, recvtypes, form.comm), form);
};

}  // namespace

void supply_large_collectives() {
  define_forms(all_to_all_v<false>, self.Alltoallv_c, self.Ialltoallv_c, self.Alltoallv_init_c);
  define_forms(all_to_all_w<false>, self.Alltoallw_c, self.Ialltoallw_c, self.Alltoallw_init_c);
  define_forms(all_to_all_v<true>, self.Neighbor_alltoallv_c, self.Ineighbor_alltoallv_c,
               self.Neighbor_alltoallv_init_c);
  define_forms(all_to_all_w<true>, self.Neighbor_alltoallw_c, self.Ineighbor_alltoallw_c,
               self.Neighbor_alltoallw_init_c);
  define_forms(
      [](const void* sendbuf, Count count, MPI_Datatype type, void* recvbuf, Counts counts, Places places,
         MPI_Datatype recvtype, auto... last) {
        const Form form(last...);
        exchange<true>(
            sendbuf,
            [&](int) {
              return Block{count, 0, type};
            },
            recvbuf, uniform(counts, places, recvtype, form.comm), form);
      },
      self.Neighbor_allgatherv_c, self.Ineighbor_allgatherv_c, self.Neighbor_allgatherv_init_c);
  define_forms(
      [](const void* sendbuf, Count count, MPI_Datatype type, void* recvbuf, Counts counts, Places places,
         MPI_Datatype recvtype, auto... last) {
        gather_all(sendbuf, count, type, recvbuf, counts, places, recvtype, Form(last...));
      },
      self.Allgatherv_c, self.Iallgatherv_c, self.Allgatherv_init_c);
  define_forms(
      [](const void* sendbuf, Count count, MPI_Datatype type, void* recvbuf, Counts counts, Places places,
         MPI_Datatype recvtype, int root, auto... last) {
        rooted<false>(sendbuf, count, type, recvbuf, counts, places, recvtype, root, Form(last...));
      },
      self.Gatherv_c, self.Igatherv_c, self.Gatherv_init_c);
  define_forms(
      [](const void* sendbuf, Counts counts, Places places, MPI_Datatype sendtype, void* recvbuf, Count count,
         MPI_Datatype type, int root, auto... last) {
        rooted<true>(recvbuf, count, type, sendbuf, counts, places, sendtype, root, Form(last...));
      },
      self.Scatterv_c, self.Iscatterv_c, self.Scatterv_init_c);
  define_reductions(
      [](const void* sendbuf, void* recvbuf, Counts counts, MPI_Datatype type, MPI_Op op, auto... last) {
        const Form form(last...);
        require(counts != nullptr, MPI_ERR_ARG, form.comm);
        reduce_scatter(sendbuf, recvbuf, counts, 0, type, op, form);
      },
      self.Reduce_scatter_c, self.Ireduce_scatter_c, self.Reduce_scatter_init_c);
  define_reductions(
      [](const void* sendbuf, void* recvbuf, Count count, MPI_Datatype type, MPI_Op op, auto... last) {
        reduce_scatter(sendbuf, recvbuf, nullptr, count, type, op, Form(last...));
      },
      self.Reduce_scatter_block_c, self.Ireduce_scatter_block_c, self.Reduce_scatter_block_init_c);
}

}  // namespace mpimux::emulate
