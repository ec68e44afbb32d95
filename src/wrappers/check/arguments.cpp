// Checks tags, ranks, operators and grids.
#include "wrappers/check/arguments.hpp"

namespace mpimux::check {
namespace {

// The groups of MPI 5.0, section 6.9.2.
enum Group : unsigned {
  c_integer = 1,
  other_integer = 2,
  floating = 4,
  logical = 8,
  complex = 16,
  byte = 32,
  pair = 64,
  character = 128,
  packed = 256
};

unsigned group_named(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (name.starts_with("MPI_2") || (name.ends_with("_INT") && name != "MPI_INT")) return pair;
  if (has("COMPLEX")) return complex;
  if (has("LOGICAL") || has("BOOL")) return logical;
  if (has("REAL") || has("FLOAT") || has("DOUBLE")) return floating;
  if (has("INTEGER") || has("AINT") || has("COUNT") || has("OFFSET")) return other_integer;
  if (has("CHAR") && !has("SIGNED")) return character;
  return name == "MPI_BYTE" ? byte : name == "MPI_PACKED" ? packed : c_integer;
}

// 0 for what the standard does not name.
unsigned group_of(std::uintptr_t type) {
  static const auto groups = [] {
    std::array<std::uint16_t, abi::Standard::predefined_limit> all{};
    for (const Constant& row : kind::Datatype::constants)
      all[row.standard] = row.is_extension ? 0 : group_named(row.name);
    return all;
  }();
  return type < groups.size() ? groups[type] : 0;
}

unsigned groups_for(MPI_Op op) {
  if (op == MPI_MAX || op == MPI_MIN) return c_integer | other_integer | floating;
  if (op == MPI_SUM || op == MPI_PROD) return c_integer | other_integer | floating | complex;
  if (op == MPI_LAND || op == MPI_LOR || op == MPI_LXOR) return c_integer | logical;
  if (op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR) return c_integer | other_integer | byte;
  return op == MPI_MAXLOC || op == MPI_MINLOC ? pair : ~0U;
}

}  // namespace

void check_unusual_tag(Call& call, int tag, bool may_be_any) {
  if (may_be_any && tag == MPI_ANY_TAG) return;
  if (tag > 0 && tag <= highest_tag)
    return complain(Kind::large_tag, call.site,
                    words("the tag ", tag, " is valid on this MPI, but not on every one."));
  call.reject(Kind::argument, tag > 0
                                  ? words("the tag ", tag, " is above this MPI's highest, ", highest_tag, ".")
                              : tag == MPI_ANY_TAG ? "a send has MPI_ANY_TAG."
                                                   : "the tag is negative.");
}

void reject_rank(Call& call, int rank, const char* role) {
  call.reject(Kind::argument, words("the ", role, " is ", rank < 0 ? "negative" : word(rank),
                                    ", and the ranks are 0 to ", call.context->peers - 1, "."));
}

int check_operator(Call& call, MPI_Op op, MPI_Datatype type, bool is_one_sided) {
  if (!check_handle(call, op, "the operator").is_valid) return no_operator;
  if (!is_predefined(op)) {
    if (is_one_sided) call.reject(Kind::operation, "a one-sided call takes no operator of the program's.");
    return own_operator;
  }
  const auto value = static_cast<int>(reinterpret_cast<std::intptr_t>(op));
  const auto refuse = [&](Kind kind, const char* what) {
    complain(kind, call.site, words(name_of_constant<kind::Op>(value), " is not defined for ", what, "."));
  };
  const Object* const derived = find_object(type);
  auto basic = reinterpret_cast<std::uintptr_t>(type);
  // A one-sided call takes a derived datatype of one basic one. Pairs have lost their names in it.
  if (derived != nullptr && is_one_sided)
    basic = op == MPI_MAXLOC || op == MPI_MINLOC ? 0 : derived->layout.signature;
  const unsigned group = call.is_valid ? group_of(basic) : 0;
  if (!is_one_sided && (op == MPI_REPLACE || op == MPI_NO_OP)) refuse(Kind::operation, "reductions");
  if (!is_one_sided && derived != nullptr && !derived->is_borrowed)
    refuse(Kind::operation, "a derived datatype");
  if (group != 0 && (group & groups_for(op)) == 0) {
    refuse(group == character ? Kind::character_reduction : Kind::operation,
           name_of_constant<kind::Datatype>(static_cast<std::intptr_t>(basic)));
  }
  return value;
}

void check_colour(Call& call, int colour) {
  if (colour < 0 && colour != MPI_UNDEFINED)
    call.reject(Kind::argument,
                words("the colour is ", colour, ". A rank that is to be left out gives MPI_UNDEFINED."));
}

void check_grid(Call& call, int dimensions, const int* sizes) {
  call.counts(dimensions, "the number of dimensions");
  double places = 1;
  for (int i = 0; sizes != nullptr && i < dimensions; ++i) {
    if (sizes[i] < 0)
      return call.reject(Kind::argument, words("dimension ", i, " has the size ", sizes[i], "."));
    places *= sizes[i];
  }
  if (call.context != nullptr && places > call.context->size)
    call.reject(Kind::argument, "the grid has more places than the communicator has ranks.");
}

void needs_grid(Call& call, MPI_Comm comm) {
  call.uses(comm, "comm");
  int topology = MPI_CART;
  if (call.context != nullptr) call.unlocked([&] { return internal_calls.Topo_test(comm, &topology); });
  if (topology != MPI_CART) call.reject(Kind::argument, "the communicator has no Cartesian topology.");
}

}  // namespace mpimux::check
