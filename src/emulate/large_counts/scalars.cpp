// The large-count functions that take no arrays, other than those that make or pack datatypes.
#include "dispatch/thunks.hpp"
#include "emulate/large_counts/types.hpp"
#include "emulate/requests/operation.hpp"

namespace mpimux::emulate {
namespace {

// All ranks of a reduction have the same count, and so make the same calls.
void reduce_in_pieces(MPI_Count count, MPI_Datatype type,
                      const std::function<int(MPI_Aint, int, MPI_Request*)>& reduce,
                      MPI_Comm comm = MPI_COMM_NULL, MPI_Request* request = nullptr,
                      bool persistent = false) {
  auto operation = request == nullptr ? nullptr : std::make_unique<Operation>(comm, persistent);
  for_each_piece(count, type, [&](MPI_Aint place, int piece) {
    check(reduce(place, piece, operation ? operation->add_part() : nullptr));
  });
  if (operation) Operation::issue(std::move(operation), request);
}

#include "generated/narrowing.inc"

void apply_operator(void* in, void* inout, const int* count, MPI_Datatype* type, Unused, Unused,
                    MPI_User_function_c* user) {
  MPI_Count wide = *count;
  user(in, inout, &wide, type);
}

int convert_data(void* data, MPI_Datatype type, int count, void* file, MPI_Offset position, void* state,
                 MPI_Datarep_conversion_function_c* user) {
  return user(data, type, count, file, position, state);
}

template <class Plain, class Relay, class User>
Plain* widening(Relay* relay, User* user) {
  void* thunk = user == nullptr ? nullptr : make_thunk(address_of(relay), address_of(user));
  require(user == nullptr || thunk != nullptr, MPI_ERR_NO_MEM);
  return reinterpret_cast<Plain*>(thunk);
}

// The back end multiplies by it on its own side, where nothing can stand in.
int unit(MPI_Aint bytes, MPI_Comm comm) {
  require(fits(bytes), MPI_ERR_VALUE_TOO_LARGE, comm);
  return static_cast<int>(bytes);
}

// A transfer between like layouts goes in pieces.
template <auto entry, auto plain>
void split_transfers() {
  wrap(Stage::repair, with_emulation.*entry,
       [](auto next, auto* data, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint place,
          MPI_Count target_count, MPI_Datatype target_type, MPI_Win win) {
         if (fits(count) || count != target_count || type != target_type)
           return check(next(data, count, type, rank, place, target_count, target_type, win));
         for_each_piece(count, type, [&](MPI_Aint offset, int piece) {
           Type there = joined(1, [&](MPI_Count) { return Block{piece, offset, type}; });
           check((with_emulation.*plain)(advanced(data, offset), piece, type, rank, place, 1,
                                         there.committed(), win));
         });
       });
}

void supply_windows() {
  define(with_emulation.Win_create_c,
         [](void* base, MPI_Aint size, MPI_Aint bytes, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
           return with_emulation.Win_create(base, size, unit(bytes, comm), info, comm, win);
         });
  define(with_emulation.Win_allocate_c,
         [](MPI_Aint size, MPI_Aint bytes, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
           return with_emulation.Win_allocate(size, unit(bytes, comm), info, comm, base, win);
         });
  define(with_emulation.Win_allocate_shared_c,
         [](MPI_Aint size, MPI_Aint bytes, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
           return with_emulation.Win_allocate_shared(size, unit(bytes, comm), info, comm, base, win);
         });
  define(with_emulation.Win_shared_query_c, [](MPI_Win win, int rank, MPI_Aint* size, MPI_Aint* bytes,
                                               void* base) {
    int narrow = 0;
    check(with_emulation.Win_shared_query(win, rank, size, bytes == nullptr ? nullptr : &narrow, base));
    if (bytes != nullptr) *bytes = narrow;
  });
}

}  // namespace

void split_large_transfers() {
  split_transfers<&Table::Put_c, &Table::Put>();
  split_transfers<&Table::Get_c, &Table::Get>();
}

void supply_large_counts() {
  supply_generated();
  supply_windows();
  define_as<&Table::Type_size_x>(with_emulation.Type_size_c);
  define_as<&Table::Type_get_extent_x>(with_emulation.Type_get_extent_c);
  define_as<&Table::Type_get_true_extent_x>(with_emulation.Type_get_true_extent_c);
  define_as<&Table::Get_elements_x>(with_emulation.Get_elements_c);
  define_as<&Table::Status_set_elements_x>(with_emulation.Status_set_elements_c);
  define_as<&Table::File_get_type_extent>(with_emulation.File_get_type_extent_c);
  define(with_emulation.Get_count_c, [](const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
    int narrow = 0;
    check(with_emulation.Get_count(status, type, count == nullptr ? nullptr : &narrow));
    require_pointers(count);
    *count = narrow;
    if (narrow != MPI_UNDEFINED) [[likely]]
      return;
    const auto bytes = result_of<MPI_Count>(internal_calls.Get_elements_x, status, MPI_BYTE);
    if (const MPI_Count size = size_of(type); size > 0 && bytes % size == 0) *count = bytes / size;
  });
  define(with_emulation.Op_create_c, [](MPI_User_function_c* user, int commute, MPI_Op* op) {
    return with_emulation.Op_create(widening<MPI_User_function>(apply_operator, user), commute, op);
  });
  define(with_emulation.Register_datarep_c,
         [](const char* name, auto* read, auto* write, auto* extent, void* state) {
           using Plain = MPI_Datarep_conversion_function;
           return with_emulation.Register_datarep(name, widening<Plain>(convert_data, read),
                                                  widening<Plain>(convert_data, write), extent, state);
         });
}

}  // namespace mpimux::emulate
