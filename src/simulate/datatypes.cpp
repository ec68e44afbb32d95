// Makes every derived datatype one of SimGrid's structures, in the one form that it sends rightly.
//
// Its constructors get many bounds wrong. It looks for the next element after the last block, not one extent
// on, and takes the first block of each later element to be at 0. So bounds are computed here (MPI 5.0,
// section 5.1), and each structure begins with an empty block at 0 and ends with one at its extent.
#include <algorithm>
#include <climits>
#include <optional>
#include <unordered_map>
#include <utility>

#include "simulate/functions.hpp"

namespace mpimux::simulate {
namespace {

using Types = std::vector<MPI_Datatype>;

struct Block {
  int length;
  MPI_Aint place;
  MPI_Datatype type;
};

struct Bounds {
  MPI_Aint lower = 0, upper = 0;
  [[nodiscard]] MPI_Aint extent() const { return upper - lower; }
};

// What MPI_Type_get_contents gives back.
struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers{};
  std::vector<MPI_Aint> addresses{};
  Types types{};
};

struct Shape {
  MPI_Count size = 0, elements = 0;
  Bounds bounds, data;
  MPI_Aint alignment = 1;
  bool is_resized = false;  // then its bounds bind any datatype that holds it
  std::vector<Block> blocks;
  Recipe recipe;
  int references = 1;
};

std::unordered_map<MPI_Datatype, Shape> shapes;

struct Predefined {
  MPI_Datatype null, byte, lower_bound, upper_bound;
};

const Predefined& predefined() {
  const auto find = [](const char* symbol) { return simgrid->find<MPI_Datatype>(symbol); };
  static const Predefined all{find("smpi_MPI_DATATYPE_NULL"), find("smpi_MPI_BYTE"), find("smpi_MPI_LB"),
                              find("smpi_MPI_UB")};
  return all;
}

Shape& shape_of(MPI_Datatype type) {
  const auto [entry, is_new] = shapes.try_emplace(type);
  Shape& shape = entry->second;
  if (!is_new) return shape;
  simgrid->quiet.Type_size_x(type, &shape.size);
  shape.elements = 1;
  shape.bounds = shape.data = {0, shape.size};
  shape.alignment = std::clamp<MPI_Aint>(shape.size & -shape.size, 1, 16);
  // A complex number or a pair is aligned as its half.
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  simgrid->quiet.Type_get_name(type, name.data(), &length);
  const std::string_view text = name.data();
  const bool is_pair = text.starts_with("MPI_2") || (text.ends_with("_INT") && text != "MPI_INT");
  if (is_pair) shape.elements = 2;
  if (is_pair || text.find("COMPLEX") != std::string_view::npos)
    shape.alignment = std::min<MPI_Aint>(shape.size / 2, 16);
  return shape;
}

MPI_Aint extent_of(MPI_Datatype type) { return shape_of(type).bounds.extent(); }

void widen(std::optional<Bounds>& all, const Block& block, Bounds one) {
  const MPI_Aint reach = (block.length - 1) * extent_of(block.type);
  const Bounds own{block.place + one.lower + std::min<MPI_Aint>(reach, 0),
                   block.place + one.upper + std::max<MPI_Aint>(reach, 0)};
  all = all ? Bounds{std::min(all->lower, own.lower), std::max(all->upper, own.upper)} : own;
}

Shape shape_for(std::vector<Block> blocks, bool is_padded) {
  std::erase_if(blocks, [](const Block& block) { return block.length == 0; });
  Shape shape;
  std::optional<Bounds> natural;
  std::optional<Bounds> resized;
  std::optional<Bounds> data;
  for (const Block& block : blocks) {
    const Shape& part = shape_of(block.type);
    shape.size += block.length * part.size;
    shape.elements += block.length * part.elements;
    shape.alignment = std::max(shape.alignment, part.alignment);
    if (part.is_resized) widen(resized, block, part.bounds);
    if (part.size == 0) continue;
    widen(natural, block, part.bounds);
    widen(data, block, part.data);
  }
  shape.is_resized = resized.has_value();
  shape.bounds = resized.value_or(natural.value_or(Bounds{}));
  shape.data = data.value_or(Bounds{});
  if (is_padded && !resized)
    shape.bounds.upper += (shape.alignment - shape.bounds.extent() % shape.alignment) % shape.alignment;
  shape.blocks = std::move(blocks);
  return shape;
}

void keep(MPI_Datatype type, Shape shape, Recipe recipe) {
  for (const Block& block : shape.blocks) hold_datatype(block.type);
  std::ranges::for_each(recipe.types, hold_datatype);
  shape.recipe = std::move(recipe);
  shape.references = 1;
  shapes[type] = std::move(shape);
}

int make(Shape shape, Recipe recipe, MPI_Datatype* result) {
  if (shape.size > INT_MAX) return raise_error(MPI_ERR_COUNT);
  // With a derived part, SimGrid does not turn a structure without gaps into plain characters.
  static auto* const derived = [] {
    MPI_Datatype made = nullptr;
    simgrid->quiet.Type_contiguous(1, predefined().byte, &made);
    return made;
  }();
  // The bounds are empty too, or MPI_Accumulate would apply its operator to them.
  std::vector<Block> blocks{{0, 0, derived},
                            {0, shape.bounds.lower, predefined().lower_bound},
                            {0, shape.bounds.upper, predefined().upper_bound}};
  blocks.insert(blocks.end(), shape.blocks.begin(), shape.blocks.end());
  blocks.push_back({0, shape.bounds.extent(), derived});
  std::vector<int> lengths;
  std::vector<MPI_Aint> places;
  Types types;
  for (const auto& [length, place, type] : blocks) {
    lengths.push_back(length);
    places.push_back(place);
    types.push_back(type);
  }
  const int code = simgrid->raising.Type_create_struct(static_cast<int>(blocks.size()), lengths.data(),
                                                       places.data(), types.data(), result);
  if (code == MPI_SUCCESS) keep(*result, std::move(shape), std::move(recipe));
  return code;
}

bool is_null(MPI_Datatype type) { return type == nullptr || type == predefined().null; }

// `block` gives each of `count`, and may take the datatypes of the recipe for valid.
template <class NthBlock>
int construct(int count, NthBlock block, Recipe recipe, MPI_Datatype* result) {
  if (count < 0) return raise_error(MPI_ERR_COUNT);
  if (result == nullptr) return raise_error(MPI_ERR_ARG);
  if (std::ranges::any_of(recipe.types, is_null)) return raise_error(MPI_ERR_TYPE);
  std::vector<Block> blocks;
  for (int i = 0; i < count; ++i) {
    if (blocks.emplace_back(block(i)).length < 0) return raise_error(MPI_ERR_ARG);
  }
  const bool is_padded = recipe.combiner == MPI_COMBINER_STRUCT;
  return make(shape_for(std::move(blocks), is_padded), std::move(recipe), result);
}

template <class Value>
std::vector<Value> listed(std::vector<Value> first, int count, std::initializer_list<const Value*> arrays) {
  for (const Value* array : arrays) first.insert(first.end(), array, array + std::max(count, 0));
  return first;
}

Shape resized(Shape shape, MPI_Aint lower, MPI_Aint extent) {
  shape.bounds = {lower, lower + extent};
  shape.is_resized = true;
  return shape;
}

// One datatype for each dimension, from the one that varies fastest.
int subarray(int dimensions, const int* sizes, const int* subsizes, const int* starts, int order,
             MPI_Datatype type, MPI_Datatype* result) {
  const bool is_c = order == simgrid_value<kind::Order>(MPI_ORDER_C);
  if (is_null(type)) return raise_error(MPI_ERR_TYPE);
  if (dimensions < 1 || result == nullptr ||
      (!is_c && order != simgrid_value<kind::Order>(MPI_ORDER_FORTRAN)))
    return raise_error(MPI_ERR_ARG);
  for (int i = 0; i < dimensions; ++i) {
    if (subsizes[i] < 0 || starts[i] < 0 || starts[i] > sizes[i] - subsizes[i])
      return raise_error(MPI_ERR_ARG);
  }
  Recipe recipe{
      MPI_COMBINER_SUBARRAY, listed({dimensions}, dimensions, {sizes, subsizes, starts}), {}, {type}};
  recipe.integers.push_back(order);
  hold_datatype(type);
  for (int step = 0; step < dimensions; ++step) {
    const int i = is_c ? dimensions - 1 - step : step;
    const Block row{subsizes[i], starts[i] * extent_of(type), type};
    const int code = make(resized(shape_for({row}, false), 0, sizes[i] * extent_of(type)), recipe, result);
    release_datatype(std::exchange(type, *result));
    if (code != MPI_SUCCESS) return code;
  }
  return MPI_SUCCESS;
}

void replace_constructors(Table& functions) {
  using Type = MPI_Datatype;
  functions.Type_contiguous = [](int count, Type type, Type* result) {
    return construct(
        std::min(count, 1),
        [&](int) {
          return Block{count, 0, type};
        },
        {MPI_COMBINER_CONTIGUOUS, {count}, {}, {type}}, result);
  };
  functions.Type_vector = [](int count, int length, int stride, Type type, Type* result) {
    return construct(
        count,
        [&](MPI_Aint i) {
          return Block{length, i * stride * extent_of(type), type};
        },
        {MPI_COMBINER_VECTOR, {count, length, stride}, {}, {type}}, result);
  };
  functions.Type_create_hvector = [](int count, int length, MPI_Aint stride, Type type, Type* result) {
    return construct(
        count,
        [&](int i) {
          return Block{length, i * stride, type};
        },
        {MPI_COMBINER_HVECTOR, {count, length}, {stride}, {type}}, result);
  };
  functions.Type_indexed = [](int count, const int* lengths, const int* places, Type type, Type* result) {
    return construct(
        count,
        [&](int i) {
          return Block{lengths[i], places[i] * extent_of(type), type};
        },
        {MPI_COMBINER_INDEXED, listed({count}, count, {lengths, places}), {}, {type}}, result);
  };
  functions.Type_create_hindexed = [](int count, const int* lengths, const MPI_Aint* places, Type type,
                                      Type* result) {
    return construct(
        count,
        [&](int i) {
          return Block{lengths[i], places[i], type};
        },
        {MPI_COMBINER_HINDEXED, listed({count}, count, {lengths}), listed({}, count, {places}), {type}},
        result);
  };
  functions.Type_create_indexed_block = [](int count, int length, const int* places, Type type,
                                           Type* result) {
    return construct(
        count,
        [&](int i) {
          return Block{length, places[i] * extent_of(type), type};
        },
        {MPI_COMBINER_INDEXED_BLOCK, listed({count, length}, count, {places}), {}, {type}}, result);
  };
  functions.Type_create_hindexed_block = [](int count, int length, const MPI_Aint* places, Type type,
                                            Type* result) {
    return construct(
        count,
        [&](int i) {
          return Block{length, places[i], type};
        },
        {MPI_COMBINER_HINDEXED_BLOCK, {count, length}, listed({}, count, {places}), {type}}, result);
  };
  functions.Type_create_struct = [](int count, const int* lengths, const MPI_Aint* places, const Type* types,
                                    Type* result) {
    return construct(
        count,
        [&](int i) {
          return Block{lengths[i], places[i], types[i]};
        },
        {MPI_COMBINER_STRUCT, listed({count}, count, {lengths}), listed({}, count, {places}),
         listed({}, count, {types})},
        result);
  };
  functions.Type_create_resized = [](Type type, MPI_Aint lower, MPI_Aint extent, Type* result) {
    if (is_null(type)) return raise_error(MPI_ERR_TYPE);
    return make(resized(shape_for({{1, 0, type}}, false), lower, extent),
                {MPI_COMBINER_RESIZED, {}, {lower, extent}, {type}}, result);
  };
  functions.Type_create_subarray = subarray;
  functions.Type_dup = [](Type type, Type* result) {
    const int code = simgrid->raising.Type_dup(type, result);
    if (code == MPI_SUCCESS) keep(*result, shape_of(type), {MPI_COMBINER_DUP, {}, {}, {type}});
    return code;
  };
  functions.Type_free = [](Type* type) {
    if (type == nullptr || is_null(*type) || !is_derived(*type)) return raise_error(MPI_ERR_TYPE);
    return release_datatype(std::exchange(*type, predefined().null));
  };
}

// In the first `bytes` of data; negative if those end within one.
MPI_Count elements_in(MPI_Count bytes, MPI_Datatype type) {
  const Shape& shape = shape_of(type);
  if (shape.size == 0) return 0;
  MPI_Count elements = bytes / shape.size * shape.elements;
  bytes %= shape.size;
  for (const Block& block : shape.blocks) {
    const MPI_Count taken = std::min(bytes, block.length * shape_of(block.type).size);
    const MPI_Count within = elements_in(taken, block.type);
    if (within < 0) return within;
    elements += within;
    bytes -= taken;
  }
  return bytes == 0 ? elements : MPI_UNDEFINED;
}

template <class Count>
int get_elements(const MPI_Status* status, MPI_Datatype type, Count* count) {
  if (is_null(type)) return raise_error(MPI_ERR_TYPE);
  if (status == nullptr || count == nullptr) return raise_error(MPI_ERR_ARG);
  *count =
      static_cast<Count>(elements_in(reinterpret_cast<const abi::SimGrid::Status*>(status)->count, type));
  return MPI_SUCCESS;
}

MPI_Count bytes_in(MPI_Count elements, MPI_Datatype type) {
  const Shape& shape = shape_of(type);
  if (shape.elements == 0) return 0;
  MPI_Count bytes = elements / shape.elements * shape.size;
  elements %= shape.elements;
  for (const Block& block : shape.blocks) {
    const MPI_Count taken = std::min(elements, block.length * shape_of(block.type).elements);
    bytes += bytes_in(taken, block.type);
    elements -= taken;
  }
  return bytes;
}

template <class Count>
int set_elements(MPI_Status* status, MPI_Datatype type, Count count) {
  if (is_null(type)) return raise_error(MPI_ERR_TYPE);
  const MPI_Count bytes = bytes_in(count, type);
  if (status == nullptr || !std::in_range<int>(bytes)) return raise_error(MPI_ERR_ARG);
  reinterpret_cast<abi::SimGrid::Status*>(status)->count = static_cast<int>(bytes);
  return MPI_SUCCESS;
}

template <class Number>
int get_true_extent(MPI_Datatype type, Number* lower, Number* extent) {
  if (is_null(type)) return raise_error(MPI_ERR_TYPE);
  *lower = shape_of(type).data.lower;
  *extent = shape_of(type).data.extent();
  return MPI_SUCCESS;
}

void replace_queries(Table& functions) {
  functions.Get_elements = get_elements;
  functions.Get_elements_x = get_elements;
  functions.Status_set_elements = set_elements;
  functions.Status_set_elements_x = set_elements;
  functions.Type_get_true_extent = get_true_extent;
  functions.Type_get_true_extent_x = get_true_extent;
  functions.Type_get_envelope = [](MPI_Datatype type, int* integers, int* addresses, int* types,
                                   int* combiner) {
    if (is_null(type)) return raise_error(MPI_ERR_TYPE);
    const Recipe& recipe = shape_of(type).recipe;
    *integers = static_cast<int>(recipe.integers.size());
    *addresses = static_cast<int>(recipe.addresses.size());
    *types = static_cast<int>(recipe.types.size());
    *combiner = simgrid_value<kind::Combiner>(recipe.combiner);
    return MPI_SUCCESS;
  };
  functions.Type_get_contents = [](MPI_Datatype type, int most_integers, int most_addresses, int most_types,
                                   int* integers, MPI_Aint* addresses, MPI_Datatype* types) {
    if (is_null(type) || !is_derived(type)) return raise_error(MPI_ERR_TYPE);
    const Recipe& recipe = shape_of(type).recipe;
    if (most_integers < std::ssize(recipe.integers) || most_addresses < std::ssize(recipe.addresses) ||
        most_types < std::ssize(recipe.types))
      return raise_error(MPI_ERR_ARG);
    std::ranges::copy(recipe.integers, integers);
    std::ranges::copy(recipe.addresses, addresses);
    std::ranges::copy(recipe.types, types);
    std::ranges::for_each(recipe.types, hold_datatype);
    return MPI_SUCCESS;
  };
}

}  // namespace

MPI_Count size_of(MPI_Datatype type) { return shape_of(type).size; }

bool is_derived(MPI_Datatype type) { return shape_of(type).recipe.combiner != MPI_COMBINER_NAMED; }

void hold_datatype(MPI_Datatype type) { ++shape_of(type).references; }

// SimGrid's own reference is given up with the last of these.
int release_datatype(MPI_Datatype type) {
  if (!is_derived(type) || --shape_of(type).references > 0) return MPI_SUCCESS;
  MPI_Datatype handle = type;
  const int code = simgrid->raising.Type_free(&handle);
  const Shape shape = std::move(shapes.extract(type).mapped());
  for (const Block& block : shape.blocks) release_datatype(block.type);
  std::ranges::for_each(shape.recipe.types, release_datatype);
  return code;
}

void replace_datatypes(Table& functions) {
  replace_constructors(functions);
  replace_queries(functions);
}

}  // namespace mpimux::simulate
