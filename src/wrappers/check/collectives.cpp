// Describes each collective as what this rank gives to and expects from each other one.
#include "wrappers/check/collectives.hpp"

#include "common/lengths.hpp"
#include "wrappers/check/arguments.hpp"

namespace mpimux::check {
namespace {

constexpr std::uint8_t outgoing = 0, incoming = flag::is_incoming;

// Outgoing ones have to come first, and ranks in order.
void add_share(Call& call, std::uint8_t direction, int first, int end, Amount amount) {
  if (amount.bytes == 0) return;
  std::vector<Event>& shares = call.operation().shares;
  if (!shares.empty()) {
    Event& last = shares.back();
    if (last.flags == direction && last.tag == first && last.amount.signature == amount.signature &&
        last.amount.bytes == amount.bytes)
      return static_cast<void>(last.tag = end);
  }
  shares.push_back({.type = Type::share, .flags = direction, .peer = first, .tag = end});
  shares.back().amount = amount;
}

void set_region(Call& call, std::uint8_t direction, Region region) {
  (direction == incoming ? call.operation().written : call.operation().read).region = region;
}

Contents block_of(Call& call, const Blocks& blocks, int index) {
  if (blocks.counts.is_null() || blocks.places.is_null() || (blocks.has_types && blocks.types == nullptr)) {
    call.reject(Kind::argument, "an array of counts, displacements or datatypes is null.");
    return {};
  }
  const MPI_Count count = blocks.counts[index];
  // Programs give any datatype for an empty block.
  if (count == 0 && blocks.has_types) return {};
  MPI_Datatype type = blocks.has_types ? blocks.types[index] : blocks.type;
  const MPI_Count place = blocks.places.is_array() ? blocks.places[index] : index * count;
  const MPI_Count bytes = blocks.has_types ? place : place * layout_of(call, type).extent;
  return contents_of(
      call,
      {reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(blocks.address) + bytes), count, type});
}

// Its region is the first run of blocks that follow each other.
void add_blocks(Call& call, std::uint8_t direction, const Blocks& blocks, int count) {
  if (!blocks.counts.is_array()) {
    add_share(call, direction, 0, count, count == 0 ? Amount{} : block_of(call, blocks, 0).amount);
    if (call.is_valid && count > 0)
      set_region(call, direction,
                 contents_of(call, {blocks.address, blocks.counts[0] * count, blocks.type}).region);
    return;
  }
  Region run;
  for (int i = 0; i < count && call.is_valid; ++i) {
    const auto [amount, region] = block_of(call, blocks, i);
    add_share(call, direction, i, i + 1, amount);
    if (run.is_empty()) run = region;
    if (!region.is_empty() && region.start == run.end) run.end = region.end;
  }
  set_region(call, direction, run);
}

void add_data(Call& call, std::uint8_t direction, const Data& data, int first, int end) {
  const auto [amount, region] = contents_of(call, data);
  add_share(call, direction, first, end, amount);
  set_region(call, direction, region);
}

// After the shares.
void add_collective(Call& call, int root, int op, bool has_shares = true) {
  Context& context = *call.context;
  Operation& operation = call.operation();
  operation.sort = Operation::Sort::collective;
  ++context.collectives;
  const bool is_compared = has_shares && call.is_valid && !context.is_inter;
  if (!is_compared) operation.shares.clear();
  if (!context.is_followed()) return;
  const auto flags =
      static_cast<std::uint8_t>(flag::may_finish_early | (is_compared ? 0 : flag::lacks_amount));
  operation.add_event(
      {.type = Type::collective, .flags = flags, .context = context.number, .peer = root, .tag = op});
  if (!operation.is_persistent) return;
  // Making it is a collective. Its starts meet only each other, in whatever order the ranks start several.
  Operation& making = Operation::make(call.site);
  making.add_event(operation.events[0]);
  making.shares.swap(operation.shares);
  making.start(call, true);
  making.discard(nullptr);
  operation.context = context.duplicate();
  operation.events[0].context = operation.context->number;
}

struct Role {
  bool is_root = false, is_leaf = false;  // in an intracommunicator the root is both
};

Role role_in(Call& call, int root) {
  const Context& context = *call.context;
  if (context.is_inter && (root == MPI_ROOT || root == MPI_PROC_NULL)) return {root == MPI_ROOT, false};
  if (root == MPI_PROC_NULL) reject_rank(call, root, "root");
  if (!check_rank(call, root, "root")) return {};
  return {!context.is_inter && root == context.rank, true};
}

}  // namespace

void collective(Call& call) {
  if (call.context != nullptr) add_collective(call, 0, no_operator);
}

void rooted(Call& call, int root) {
  if (call.context == nullptr) return;
  role_in(call, root);
  add_collective(call, root, no_operator);
}

void broadcasts(Call& call, const Data& data, int root) {
  if (call.context == nullptr) return;
  const auto [is_root, is_leaf] = role_in(call, root);
  if (is_root) add_data(call, outgoing, data, 0, call.context->peers);
  if (is_leaf) add_data(call, incoming, data, root, root + 1);
  if (is_root) set_region(call, incoming, {});
  add_collective(call, root, no_operator);
}

void gathers(Call& call, const Data& given, const Blocks& result, int root) {
  if (call.context == nullptr) return;
  const auto [is_root, is_leaf] = role_in(call, root);
  if (is_root && is_leaf && given.address == MPI_IN_PLACE) {
    add_share(call, outgoing, root, root + 1, block_of(call, result, root).amount);
  } else if (is_leaf) {
    add_data(call, outgoing, given, root, root + 1);
  }
  if (is_root) add_blocks(call, incoming, result, call.context->peers);
  add_collective(call, root, no_operator);
}

void scatters(Call& call, const Blocks& given, const Data& result, int root) {
  if (call.context == nullptr) return;
  const auto [is_root, is_leaf] = role_in(call, root);
  if (is_root) add_blocks(call, outgoing, given, call.context->peers);
  if (is_root && is_leaf && result.address == MPI_IN_PLACE) {
    add_share(call, incoming, root, root + 1, block_of(call, given, root).amount);
  } else if (is_leaf) {
    add_data(call, incoming, result, root, root + 1);
  }
  add_collective(call, root, no_operator);
}

void gathers_for_all(Call& call, const Data& given, const Blocks& result) {
  if (call.context == nullptr) return;
  const int peers = call.context->peers;
  if (given.address == MPI_IN_PLACE && !call.context->is_inter) {
    add_share(call, outgoing, 0, peers, block_of(call, result, call.context->rank).amount);
  } else {
    add_data(call, outgoing, given, 0, peers);
  }
  add_blocks(call, incoming, result, peers);
  add_collective(call, 0, no_operator);
}

void exchanges(Call& call, const Blocks& given, const Blocks& result) {
  if (call.context == nullptr) return;
  const bool is_in_place = given.address == MPI_IN_PLACE && !call.context->is_inter;
  add_blocks(call, outgoing, is_in_place ? result : given, call.context->peers);
  if (is_in_place) set_region(call, outgoing, {});
  add_blocks(call, incoming, result, call.context->peers);
  add_collective(call, 0, no_operator);
}

void exchanges_with_neighbours(Call& call, MPI_Comm comm, const Blocks& given, const Blocks& result,
                               bool gathers) {
  call.uses(comm, "comm");
  if (call.context == nullptr) return;
  const auto [sources, destinations] =
      call.unlocked([&] { return std::pair(length::in_degree(comm), length::out_degree(comm)); });
  add_blocks(call, outgoing, given, gathers ? std::min(destinations, 1) : destinations);
  add_blocks(call, incoming, result, sources);
  // The block of a neighbour that is MPI_PROC_NULL is not touched.
  set_region(call, outgoing, {});
  set_region(call, incoming, {});
  add_collective(call, 0, no_operator, false);
}

// All ranks' vectors have to be alike, as if one rank gathered them.
void reduces(Call& call, const void* given, const Data& result, MPI_Op op, int root) {
  if (call.context == nullptr) return;
  const auto [is_root, is_leaf] = role_in(call, root);
  const bool is_in_place = is_root && is_leaf && given == MPI_IN_PLACE;
  if (is_leaf)
    add_data(call, outgoing, {is_in_place ? result.address : given, result.count, result.type}, root,
             root + 1);
  if (is_in_place) set_region(call, outgoing, {});
  if (is_root) add_data(call, incoming, result, 0, call.context->peers);
  add_collective(call, root, is_root || is_leaf ? check_operator(call, op, result.type) : no_operator);
}

void reduces_for_all(Call& call, const void* given, const Data& result, MPI_Op op, bool leaves_out_first) {
  if (call.context == nullptr) return;
  const bool is_in_place = given == MPI_IN_PLACE && !call.context->is_inter;
  const bool is_first = call.context->rank == 0;
  const Contents own = contents_of(call, {is_in_place ? result.address : given, result.count, result.type});
  add_share(call, outgoing, 0, 1, own.amount);
  if (is_first) add_share(call, incoming, 0, call.context->peers, own.amount);
  set_region(call, is_in_place ? incoming : outgoing, own.region);
  if (!is_in_place && call.is_valid && !(leaves_out_first && is_first))
    set_region(call, incoming, contents_of(call, result).region);
  add_collective(call, 0, check_operator(call, op, result.type));
}

void reduces_in_parts(Call& call, const void* given, void* result, Numbers counts, MPI_Datatype type,
                      MPI_Op op) {
  if (call.context == nullptr || !call.writes(counts.is_null() ? nullptr : &counts, "recvcounts")) return;
  const Context& context = *call.context;
  const Layout layout = layout_of(call, type);
  MPI_Count total = 0;
  for (int i = 0; i < context.size; ++i) {
    call.counts(counts[i], "a count");
    add_share(call, outgoing, i, i + 1, layout.amount(counts[i]));
    total += counts[i];
  }
  add_share(call, incoming, 0, context.size, layout.amount(counts[context.rank]));
  if (call.is_valid && given != MPI_IN_PLACE)
    set_region(call, outgoing, contents_of(call, {given, total, type}).region);
  if (call.is_valid)
    set_region(call, incoming, contents_of(call, {result, counts[context.rank], type}).region);
  add_collective(call, 0, check_operator(call, op, type));
}

}  // namespace mpimux::check
