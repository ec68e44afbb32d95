// Follows datatypes from their constructors.
#include "wrappers/check/datatypes.hpp"

#include "wrappers/check/call.hpp"

namespace mpimux::check {
namespace {

Signature signature_of(std::span<const Amount> parts) {
  Signatures& signatures = known_signatures();
  bool is_new = false;
  const Signature signature = signatures.of_sequence(parts, is_new);
  if (is_new) the_log.define("signature" + signatures.definition_of(signature) + "\n");
  return signature;
}

Signature signature_of_predefined(MPI_Datatype type, MPI_Count size) {
  const auto basic = [](MPI_Datatype each) { return reinterpret_cast<Signature>(each); };
  // The vendors' extensions come after it.
  if (type == MPI_BYTE || type == MPI_PACKED || basic(type) > basic(MPI_COMPLEX32)) return untyped;
  for (const auto& [pair, part] : {std::pair{MPI_2INT, MPI_INT},
                                   {MPI_2INTEGER, MPI_INTEGER},
                                   {MPI_2REAL, MPI_REAL},
                                   {MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION}}) {
    if (type == pair) return basic(part);
  }
  for (const auto& [pair, value] : {std::pair{MPI_FLOAT_INT, MPI_FLOAT},
                                    {MPI_DOUBLE_INT, MPI_DOUBLE},
                                    {MPI_LONG_INT, MPI_LONG},
                                    {MPI_SHORT_INT, MPI_SHORT},
                                    {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE}}) {
    if (type == pair)
      return signature_of({{{basic(value), size - sizeof(int)}, {basic(MPI_INT), sizeof(int)}}});
  }
  return basic(type);
}

Layout asked_layout(MPI_Datatype type) {
  Layout layout{untyped, 0};
  MPI_Count lower = 0;
  if (internal_calls.Type_size_x(type, &layout.size) != MPI_SUCCESS || layout.size < 0) return {untyped, 0};
  internal_calls.Type_get_extent_x(type, &lower, &layout.extent);
  internal_calls.Type_get_true_extent_x(type, &layout.true_lower, &layout.true_extent);
  return layout;
}

std::array<Layout, abi::Standard::predefined_limit> predefined_layouts;

Layout known_layout(MPI_Datatype type) {
  if (!is_predefined(type)) {
    const Object* object = find_object(type);
    return object != nullptr && object->layout.size >= 0 ? object->layout : asked_layout(type);
  }
  Layout& layout = predefined_layouts[reinterpret_cast<std::uintptr_t>(type)];
  if (layout.size >= 0) return layout;
  layout = asked_layout(type);
  layout.signature = signature_of_predefined(type, layout.size);
  return layout;
}

[[gnu::noinline]] Layout checked_layout(Call& call, MPI_Datatype type) {
  const auto [is_valid, object] = check_handle(call, type, "the datatype");
  if (!is_valid) return {untyped, 0};
  if (object != nullptr && !object->is_committed)
    complain(Kind::handle, call.site, "the datatype is not committed.", {object->made_at, "made it"});
  return object != nullptr && object->layout.size >= 0 ? object->layout : known_layout(type);
}

void describe(MPI_Datatype made, Signature signature) {
  Object& object = object_of(made);
  object.layout = asked_layout(made);
  object.layout.signature = signature;
  object.is_committed = false;
}

}  // namespace

Signatures& known_signatures() {
  static auto& all = *new Signatures;
  return all;
}

MPI_Count parts_of(MPI_Datatype type) {
  std::array<MPI_Count, 4> counts{};
  int combiner = 0;
  internal_calls.Type_get_envelope_c(type, counts.data(), &counts[1], &counts[2], &counts[3], &combiner);
  return counts[3];
}

Layout layout_of(Call& call, MPI_Datatype type) {
  const auto index = reinterpret_cast<std::uintptr_t>(type);
  if (is_predefined(type) && predefined_layouts[index].size >= 0) [[likely]]
    return predefined_layouts[index];
  return checked_layout(call, type);
}

Contents contents_of(Call& call, const Data& data) {
  // No system maps anything there.
  constexpr std::uintptr_t first_page = 4096;
  const Layout layout = layout_of(call, data.type);
  const auto address = reinterpret_cast<std::uintptr_t>(data.address);
  if (data.count < 0) [[unlikely]] {
    call.reject(Kind::argument, words("the count is ", data.count, "."));
    return {};
  }
  if (address + layout.true_lower < first_page && layout.size * data.count != 0) [[unlikely]] {
    call.reject(Kind::argument, data.address == MPI_IN_PLACE ? "MPI_IN_PLACE cannot stand for this buffer."
                                                             : "the buffer is null.");
    return {};
  }
  return {layout.amount(data.count), layout.region(address, data.count)};
}

// Every constructor but one only repeats the old datatype.
void constructed(MPI_Datatype made, MPI_Datatype old) { describe(made, known_layout(old).signature); }

void constructed(MPI_Datatype made, MPI_Count count, Numbers lengths, const MPI_Datatype* types) {
  std::vector<Amount> parts;
  for (MPI_Count i = 0; i < count; ++i) {
    if (lengths[i] > 0 && types[i] != MPI_LB && types[i] != MPI_UB)
      parts.push_back(known_layout(types[i]).amount(lengths[i]));
  }
  describe(made, signature_of(parts));
}

void copied(MPI_Datatype made, MPI_Datatype old) {
  const Object* original = find_object(old);
  constructed(made, old);
  object_of(made).is_committed = original == nullptr || original->is_committed;
}

void committed(MPI_Datatype type) {
  if (Object* object = find_object(type)) object->is_committed = true;
}

}  // namespace mpimux::check
