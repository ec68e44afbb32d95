// The large-count datatype constructors, and the decoding of what they make (MPI 5.0, section 5.1.13).
#include <algorithm>
#include <span>

#include "emulate/large_counts/types.hpp"

namespace mpimux::emulate {
namespace {

// How a datatype was made. It is an attribute of the datatype.
struct Recipe {
  int combiner;
  std::vector<int> integers;
  std::vector<MPI_Count> counts;
  // A structure of the parts, whose decoding gives new references to them. Those may be copies without
  // attributes, so the parts' recipes are kept too.
  Type holder;
  std::vector<std::shared_ptr<const Recipe>> parts;
};
using Shared = std::shared_ptr<const Recipe>;

int keyval() {
  static const int made = [] {
    int number = MPI_KEYVAL_INVALID;
    const auto forget = [](MPI_Datatype, int, void* recipe, void*) {
      delete static_cast<Shared*>(recipe);
      return MPI_SUCCESS;
    };
    check(internal_calls.Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &number, nullptr));
    return number;
  }();
  return made;
}

Shared recipe_of(MPI_Datatype type) {
  Shared* recipe = nullptr;
  return result_of<int>(internal_calls.Type_get_attr, type, keyval(), &recipe) != 0 ? *recipe : nullptr;
}

void attach(MPI_Datatype type, const Shared& recipe) {
  check(internal_calls.Type_set_attr(type, keyval(), new Shared(recipe)));
}

template <class Value>
std::span<const Value> array(const Value* values, MPI_Count count) {
  require(count >= 0, MPI_ERR_COUNT);
  require(count == 0 || values != nullptr, MPI_ERR_ARG);
  return {values, static_cast<std::size_t>(count)};
}

// Numbers and arrays, one after the other.
template <class Value, class... Pieces>
std::vector<Value> listed(const Pieces&... pieces) {
  std::vector<Value> all;
  const auto add = [&]<class Piece>(const Piece& piece) {
    if constexpr (std::is_integral_v<Piece>) {
      all.push_back(piece);
    } else {
      all.insert(all.end(), piece.begin(), piece.end());
    }
  };
  (add(pieces), ...);
  return all;
}

std::vector<int> narrow(std::span<const MPI_Count> values) { return {values.begin(), values.end()}; }

// Calls `plain` if every count fits, and else `large`.
template <class Plain, class Large>
void construct(int combiner, std::vector<int> integers, std::vector<MPI_Count> counts,
               std::span<const MPI_Datatype> parts, MPI_Datatype* result, Plain plain, Large large) {
  require_pointers(result);
  Type made = std::all_of(counts.begin(), counts.end(), fits) ? plain() : large();
  Recipe recipe{combiner,
                std::move(integers),
                std::move(counts),
                joined(std::ssize(parts),
                       [&](MPI_Count i) {
                         return Block{1, 0, parts[i]};
                       }),
                {}};
  for (MPI_Datatype part : parts) recipe.parts.push_back(recipe_of(part));
  attach(made, std::make_shared<const Recipe>(std::move(recipe)));
  *result = made.release();
}

template <class Make>
void construct(int combiner, std::vector<MPI_Count> counts, std::span<const MPI_Datatype> parts,
               MPI_Datatype* result, Make make) {
  construct(combiner, {}, std::move(counts), parts, result, make, make);
}

using Count = MPI_Count;
using Counts = const MPI_Count*;

// `lengths` is null if every block has `length`.
void construct_indexed(int combiner, Count count, Counts lengths, Count length, Counts places,
                       MPI_Datatype type, MPI_Datatype* result) {
  const bool in_bytes = combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
  const bool uniform = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
  const auto all_lengths = uniform ? array(&length, 1) : array(lengths, count);
  construct(combiner, listed<Count>(count, all_lengths, array(places, count)), {&type, 1}, result, [&] {
    const Count unit = in_bytes ? 1 : extent_of(type);
    if (!fits(count) || !std::all_of(all_lengths.begin(), all_lengths.end(), fits)) {
      return joined(count, [&](Count i) {
        return Block{uniform ? length : lengths[i], times(places[i], unit), type};
      });
    }
    std::vector<MPI_Aint> bytes(places, places + count);
    for (MPI_Aint& place : bytes) place = times(place, unit);
    return uniform ? Type::from(with_emulation.Type_create_hindexed_block, static_cast<int>(count),
                                static_cast<int>(length), bytes.data(), type)
                   : Type::from(with_emulation.Type_create_hindexed, static_cast<int>(count),
                                narrow(all_lengths).data(), bytes.data(), type);
  });
}

// Wraps `type` in each dimension, the one that varies fastest first.
template <class Wrap>
Type nested(int dimensions, int order, MPI_Datatype type, Wrap wrap_in) {
  require(dimensions > 0 && (order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN), MPI_ERR_ARG);
  Type made;
  for (int i = 0; i < dimensions; ++i)
    made = wrap_in(order == MPI_ORDER_C ? dimensions - 1 - i : i, i == 0 ? type : made);
  return made;
}

void construct_subarray(int dimensions, Counts sizes, Counts subsizes, Counts starts, int order,
                        MPI_Datatype type, MPI_Datatype* result) {
  const auto each = [&](Counts values) { return array(values, dimensions); };
  construct(
      MPI_COMBINER_SUBARRAY, {dimensions, order}, listed<Count>(each(sizes), each(subsizes), each(starts)),
      {&type, 1}, result,
      [&] {
        return Type::from(with_emulation.Type_create_subarray, dimensions, narrow(each(sizes)).data(),
                          narrow(each(subsizes)).data(), narrow(each(starts)).data(), order, type);
      },
      [&] {
        return nested(dimensions, order, type, [&](int i, MPI_Datatype inner) {
          require(subsizes[i] > 0 && starts[i] >= 0 && starts[i] <= sizes[i] - subsizes[i], MPI_ERR_ARG);
          return dimension(sizes[i], starts[i], subsizes[i], sizes[i], inner);
        });
      });
}

void construct_darray(int size, int rank, int dimensions, Counts sizes, const int* distributions,
                      const int* arguments, const int* grid, int order, MPI_Datatype type,
                      MPI_Datatype* result) {
  const auto each = [&](auto* values) { return array(values, dimensions); };
  construct(
      MPI_COMBINER_DARRAY,
      listed<int>(size, rank, dimensions, each(distributions), each(arguments), each(grid), order),
      listed<Count>(each(sizes)), {&type, 1}, result,
      [&] {
        return Type::from(with_emulation.Type_create_darray, size, rank, dimensions,
                          narrow(each(sizes)).data(), distributions, arguments, grid, order, type);
      },
      [&] {
        require(rank >= 0 && rank < size &&
                    std::all_of(grid, grid + dimensions, [](int ranks) { return ranks > 0; }),
                MPI_ERR_ARG);
        return nested(dimensions, order, type, [&](int i, MPI_Datatype inner) {
          // The grid of processes is always in C order.
          int place = rank;
          for (int later = i + 1; later < dimensions; ++later) place /= grid[later];
          const Count length = distributions[i] == MPI_DISTRIBUTE_NONE    ? sizes[i]
                               : arguments[i] != MPI_DISTRIBUTE_DFLT_DARG ? arguments[i]
                               : distributions[i] == MPI_DISTRIBUTE_BLOCK ? (sizes[i] + grid[i] - 1) / grid[i]
                                                                          : 1;
          require(length > 0, MPI_ERR_ARG);
          return dimension(sizes[i], place % grid[i] * length, length, times(length, grid[i]), inner);
        });
      });
}

void supply_decoding() {
  define(with_emulation.Type_get_envelope_c, [](MPI_Datatype type, Count* integers, Count* addresses,
                                                Count* counts, Count* types, int* combiner) {
    require_pointers(integers, addresses, counts, types);
    std::array<int, 3> plain{};
    check(with_emulation.Type_get_envelope(type, plain.data(), &plain[1], &plain[2], combiner));
    const Shared recipe = recipe_of(type);
    *integers = recipe ? std::ssize(recipe->integers) : plain[0];
    *addresses = recipe ? 0 : plain[1];
    *counts = recipe ? std::ssize(recipe->counts) : 0;
    *types = recipe ? std::ssize(recipe->parts) : plain[2];
    if (recipe) *combiner = recipe->combiner;
  });
  define(with_emulation.Type_get_contents_c, [](MPI_Datatype type, Count max_integers, Count max_addresses,
                                                Count max_counts, Count max_types, int* integers,
                                                MPI_Aint* addresses, Count* counts, MPI_Datatype* types) {
    const auto room = [](Count count) { return static_cast<int>(std::clamp<Count>(count, -1, INT_MAX)); };
    const Shared recipe = recipe_of(type);
    if (!recipe)
      return check(with_emulation.Type_get_contents(type, room(max_integers), room(max_addresses),
                                                    room(max_types), integers, addresses, types));
    const int parts = room(std::ssize(recipe->parts));
    require(std::ssize(array(integers, max_integers)) >= std::ssize(recipe->integers) &&
                std::ssize(array(counts, max_counts)) >= std::ssize(recipe->counts) &&
                std::ssize(array(types, max_types)) >= parts,
            MPI_ERR_ARG);
    std::copy(recipe->integers.begin(), recipe->integers.end(), integers);
    std::copy(recipe->counts.begin(), recipe->counts.end(), counts);
    if (parts == 0) return;
    check(internal_calls.Type_get_contents(recipe->holder, parts + 1, parts, parts,
                                           std::vector<int>(parts + 1).data(),
                                           std::vector<MPI_Aint>(parts).data(), types));
    for (int i = 0; i < parts; ++i) {
      if (recipe->parts[i] && !recipe_of(types[i])) attach(types[i], recipe->parts[i]);
    }
  });
}

}  // namespace

void supply_large_constructors() {
  supply_decoding();
  define(with_emulation.Type_contiguous_c, [](Count count, MPI_Datatype type, MPI_Datatype* result) {
    construct(MPI_COMBINER_CONTIGUOUS, {count}, {&type, 1}, result, [&] { return contiguous(count, type); });
  });
  define(with_emulation.Type_vector_c,
         [](Count count, Count length, Count stride, MPI_Datatype type, MPI_Datatype* result) {
           construct(MPI_COMBINER_VECTOR, {count, length, stride}, {&type, 1}, result,
                     [&] { return strided(count, length, times(stride, extent_of(type)), type); });
         });
  define(with_emulation.Type_create_hvector_c,
         [](Count count, Count length, Count stride, MPI_Datatype type, MPI_Datatype* result) {
           construct(MPI_COMBINER_HVECTOR, {count, length, stride}, {&type, 1}, result,
                     [&] { return strided(count, length, stride, type); });
         });
  define(with_emulation.Type_create_resized_c,
         [](MPI_Datatype type, Count lower, Count extent, MPI_Datatype* result) {
           construct(MPI_COMBINER_RESIZED, {lower, extent}, {&type, 1}, result,
                     [&] { return Type::from(with_emulation.Type_create_resized, type, lower, extent); });
         });
  define(with_emulation.Type_indexed_c, [](Count count, Counts lengths, auto... rest) {
    construct_indexed(MPI_COMBINER_INDEXED, count, lengths, 0, rest...);
  });
  define(with_emulation.Type_create_hindexed_c, [](Count count, Counts lengths, auto... rest) {
    construct_indexed(MPI_COMBINER_HINDEXED, count, lengths, 0, rest...);
  });
  define(with_emulation.Type_create_indexed_block_c, [](Count count, auto... rest) {
    construct_indexed(MPI_COMBINER_INDEXED_BLOCK, count, nullptr, rest...);
  });
  define(with_emulation.Type_create_hindexed_block_c, [](Count count, auto... rest) {
    construct_indexed(MPI_COMBINER_HINDEXED_BLOCK, count, nullptr, rest...);
  });
  define(with_emulation.Type_create_struct_c,
         [](Count count, Counts lengths, Counts places, const MPI_Datatype* types, MPI_Datatype* result) {
           construct(MPI_COMBINER_STRUCT, listed<Count>(count, array(lengths, count), array(places, count)),
                     array(types, count), result, [&] {
                       return joined(count, [&](Count i) { return Block{lengths[i], places[i], types[i]}; });
                     });
         });
  define(with_emulation.Type_create_subarray_c, [](auto... arguments) { construct_subarray(arguments...); });
  define(with_emulation.Type_create_darray_c, [](auto... arguments) { construct_darray(arguments...); });
}

}  // namespace mpimux::emulate
