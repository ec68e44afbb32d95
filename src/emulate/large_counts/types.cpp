// Builds large datatypes.
#include "emulate/large_counts/types.hpp"

#include <algorithm>

namespace mpimux::emulate {
namespace {

constexpr MPI_Count chunk = 1 << 30;

struct Bounds {
  MPI_Count lower = 0, extent = 0;
};

Bounds bounds_of(MPI_Datatype type) {
  Bounds bounds;
  check(internal_calls.Type_get_extent_x(type, &bounds.lower, &bounds.extent));
  return bounds;
}

Type resized(MPI_Datatype type, Bounds bounds) {
  return Type::from(internal_calls.Type_create_resized, type, bounds.lower, bounds.extent);
}

Type repeated(MPI_Count count, MPI_Aint stride, MPI_Datatype type) {
  const Bounds one = bounds_of(type);
  if (fits(count) && stride == one.extent)
    return Type::from(internal_calls.Type_contiguous, static_cast<int>(count), type);
  if (fits(count))
    return Type::from(internal_calls.Type_create_hvector, static_cast<int>(count), 1, stride, type);
  const MPI_Count reach = times(count - 1, stride);
  const Type chunks = repeated(count / chunk, stride * chunk, repeated(chunk, stride, type));
  const Type rest = repeated(count % chunk, stride, type);
  Type whole = joined(count % chunk == 0 ? 1 : 2, [&](MPI_Count i) {
    return i == 0 ? Block{1, 0, chunks} : Block{1, count / chunk * chunk * stride, rest};
  });
  // A structure may be padded. Explicit bounds are set only then, as they would bind an enclosing datatype
  // too.
  const Bounds wanted{one.lower + std::min<MPI_Count>(reach, 0), one.extent + std::abs(reach)};
  return extent_of(whole) == wanted.extent ? std::move(whole) : resized(whole, wanted);
}

}  // namespace

MPI_Count extent_of(MPI_Datatype type) { return bounds_of(type).extent; }
MPI_Count size_of(MPI_Datatype type) {
  const auto size = result_of<MPI_Count>(internal_calls.Type_size_x, type);
  require(size != MPI_UNDEFINED, MPI_ERR_TYPE);
  return size;
}

MPI_Count times(MPI_Count first, MPI_Count second) {
  MPI_Count product = 0;
  require(!__builtin_mul_overflow(first, second, &product), MPI_ERR_COUNT);
  return product;
}

Type contiguous(MPI_Count count, MPI_Datatype type) {
  require(count >= 0, MPI_ERR_COUNT);
  return repeated(count, extent_of(type), type);
}

Type strided(MPI_Count count, MPI_Count length, MPI_Aint stride, MPI_Datatype type) {
  require(count >= 0, MPI_ERR_COUNT);
  if (fits(count) && fits(length))
    return Type::from(internal_calls.Type_create_hvector, static_cast<int>(count), static_cast<int>(length),
                      stride, type);
  return repeated(count, stride, contiguous(length, type));
}

Type joined(MPI_Count count, const std::function<Block(MPI_Count)>& block) {
  require(count >= 0, MPI_ERR_COUNT);
  std::vector<Type> made;
  if (!fits(count)) {
    return joined((count - 1) / chunk + 1, [&](MPI_Count part) {
      made.push_back(joined(std::min(chunk, count - part * chunk),
                            [&](MPI_Count i) { return block(part * chunk + i); }));
      return Block{1, 0, made.back()};
    });
  }
  std::vector<int> lengths;
  std::vector<MPI_Aint> places;
  std::vector<MPI_Datatype> types;
  for (MPI_Count i = 0; i < count; ++i) {
    Block each = block(i);
    if (!fits(each.length)) each = {1, each.place, made.emplace_back(contiguous(each.length, each.type))};
    lengths.push_back(static_cast<int>(each.length));
    places.push_back(each.place);
    types.push_back(each.type);
  }
  return Type::from(internal_calls.Type_create_struct, static_cast<int>(count), lengths.data(), places.data(),
                    types.data());
}

Type dimension(MPI_Count total, MPI_Count start, MPI_Count length, MPI_Count stride, MPI_Datatype type) {
  const MPI_Count extent = extent_of(type);
  const MPI_Count whole_blocks = start + length > total ? 0 : (total - start - length) / stride + 1;
  const MPI_Count tail = start + whole_blocks * stride;
  const Type blocks = strided(whole_blocks, length, times(stride, extent), type);
  const Type all = joined(tail < total ? 2 : 1, [&](MPI_Count i) {
    return i == 0 ? Block{1, start * extent, blocks} : Block{total - tail, tail * extent, type};
  });
  return resized(all, {0, times(total, extent)});
}

// What cannot be right is left for the plain call to refuse, or to ignore.
Narrowed::Narrowed(MPI_Count wide, MPI_Datatype given)
    : count(fits(wide) ? static_cast<int>(wide)
            : wide < 0 ? -1
                       : 1),
      type(given) {
  if (wide <= INT_MAX || given == MPI_DATATYPE_NULL || given == nullptr) return;
  made_ = contiguous(wide, given);
  type = made_.committed();
}

void for_each_piece(MPI_Count count, MPI_Datatype type, const std::function<void(MPI_Aint, int)>& each) {
  if (count <= 0 || type == MPI_DATATYPE_NULL) return each(0, count == 0 ? 0 : count < 0 ? -1 : 1);
  const MPI_Count most = std::max<MPI_Count>(chunk / std::max<MPI_Count>(size_of(type), 1), 1);
  const MPI_Count extent = extent_of(type);
  for (MPI_Count done = 0; done < count; done += most)
    each(done * extent, static_cast<int>(std::min(most, count - done)));
}

}  // namespace mpimux::emulate
