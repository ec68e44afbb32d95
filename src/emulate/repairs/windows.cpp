// Repairs of windows and of the memory that MPI allocates.
#include <map>

#include "emulate/objects/infos.hpp"

namespace mpimux::emulate {
namespace {

// The start of UCX's ucp_mem_map_params_t and of its ucp_mem_attr_t.
struct UcxMemory {
  std::uint64_t field_mask;
  void* address;
};
using UcxMap = int(void* context, const UcxMemory* parameters, void** memory);
using UcxQuery = int(void* memory, UcxMemory* attributes);

UcxMap* map_in_ucx = nullptr;
UcxQuery* query_in_ucx = nullptr;
thread_local std::pair<void*, void*> latest_memory_and_base;

int map_memory(void* context, const UcxMemory* parameters, void** memory) {
  const int status = map_in_ucx(context, parameters, memory);
  constexpr std::uint64_t has_address = 1;
  latest_memory_and_base = {*memory,
                            (parameters->field_mask & has_address) != 0 ? parameters->address : nullptr};
  return status;
}

int query_memory(void* memory, UcxMemory* attributes) {
  const int status = query_in_ucx(memory, attributes);
  const auto [latest, base] = latest_memory_and_base;
  if (memory == latest && base != nullptr) attributes->address = base;
  return status;
}

constexpr const char* alignment_key = "mpi_minimum_memory_alignment";

// 1 if the hint is absent or no power of two.
MPI_Aint alignment_in(MPI_Info info) {
  const MPI_Aint alignment = std::atol(hint(info, alignment_key).value_or("1").c_str());
  return alignment > 0 && (alignment & (alignment - 1)) == 0 ? alignment : 1;
}

// Intel MPI refuses a window with this hint, or crashes.
template <class Call>
int without_alignment(MPI_Info info, Call call) {
  if (!hint(info, alignment_key)) return call(info);
  auto* rest = result_of<MPI_Info>(internal_calls.Info_dup, info);
  internal_calls.Info_delete(rest, alignment_key);
  const int code = call(rest);
  internal_calls.Info_free(&rest);
  return code;
}

// What the back end has allocated, by the aligned address within it.
struct Allocations {
  std::mutex mutex;
  std::map<void*, void*> by_aligned;
};

// Returns the aligned address.
void* allocate_aligned(MPI_Aint size, MPI_Aint alignment, void** whole) {
  check(back_end.Alloc_mem(size + alignment, MPI_INFO_NULL, whole));
  return reinterpret_cast<void*>((reinterpret_cast<MPI_Aint>(*whole) + alignment - 1) & -alignment);
}

// Marks a window that was to be allocated and was created instead. The attribute is its memory.
std::atomic<int> realigned_keyval = MPI_KEYVAL_INVALID;
LateRoute realigned;

void* attribute_of(MPI_Win win, int keyval) {
  void* value = nullptr;
  return result_of<int>(back_end.Win_get_attr, win, keyval, &value) != 0 ? value : nullptr;
}

// Each rank may ask for its own alignment, so all have to hear whether one has not got it.
bool is_any_misaligned(void* base, MPI_Aint size, MPI_Aint alignment, MPI_Comm comm) {
  int misaligned = size > 0 && reinterpret_cast<MPI_Aint>(base) % alignment != 0 ? 1 : 0;
  check(internal_calls.Allreduce(MPI_IN_PLACE, &misaligned, 1, MPI_INT, MPI_MAX, comm));
  return misaligned != 0;
}

void create_aligned(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void*& base, MPI_Win* win) {
  static const int keyval = [] {
    int made = MPI_KEYVAL_INVALID;
    check(back_end.Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &made, nullptr));
    return realigned_keyval = made;
  }();
  realigned.open();
  void* whole = nullptr;
  base = allocate_aligned(size, alignment_in(info), &whole);
  check(without_alignment(
      info, [&](MPI_Info rest) { return internal_calls.Win_create_c(base, size, unit, rest, comm, win); }));
  check(back_end.Win_set_attr(*win, keyval, whole));
}

}  // namespace

// MPICH takes a window's base from UCX, which has rounded it down.
void keep_window_base(const loader::Library& library, Table& /*functions*/) {
  map_in_ucx = reinterpret_cast<UcxMap*>(library.find("ucp_mem_map"));
  query_in_ucx = reinterpret_cast<UcxQuery*>(library.find("ucp_mem_query"));
  if (map_in_ucx == nullptr || query_in_ucx == nullptr) return;
  library.rebind([](std::string_view name) {
    return name == "ucp_mem_map"     ? address_of(map_memory)
           : name == "ucp_mem_query" ? address_of(query_memory)
                                     : nullptr;
  });
}

void align_memory() {
  wrap(Stage::repair, with_emulation.Alloc_mem, [](auto next, MPI_Aint size, MPI_Info info, void* base) {
    const MPI_Aint alignment = alignment_in(info);
    if (alignment == 1 || size < 0 || base == nullptr) return check(next(size, info, base));
    void* whole = nullptr;
    void* aligned = *static_cast<void**>(base) = allocate_aligned(size, alignment, &whole);
    const std::lock_guard lock(the<Allocations>().mutex);
    the<Allocations>().by_aligned[aligned] = whole;
  });
  wrap(Stage::repair, with_emulation.Free_mem, [](auto next, void* base) {
    std::unique_lock lock(the<Allocations>().mutex);
    const auto allocation = the<Allocations>().by_aligned.extract(base);
    lock.unlock();
    return next(allocation ? allocation.mapped() : base);
  });
}

void align_windows() {
  wrap_each<&Table::Win_allocate, &Table::Win_allocate_c>(
      Stage::repair,
      [](auto next, MPI_Aint size, auto unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
        check(
            without_alignment(info, [&](MPI_Info rest) { return next(size, unit, rest, comm, base, win); }));
        void*& address = *static_cast<void**>(base);
        if (!is_any_misaligned(address, size, alignment_in(info), comm)) return;
        check(internal_calls.Win_free(win));
        create_aligned(size, unit, info, comm, address, win);
      });
  wrap(
      Stage::repair, with_emulation.Win_get_attr,
      [](auto next, MPI_Win win, int keyval, void* value, int* found) {
        static int allocated = MPI_WIN_FLAVOR_ALLOCATE;
        check(next(win, keyval, value, found));
        if (keyval == MPI_WIN_CREATE_FLAVOR && attribute_of(win, realigned_keyval) != nullptr)
          *static_cast<int**>(value) = &allocated;
      },
      &realigned);
  wrap(
      Stage::repair, with_emulation.Win_free,
      [](auto next, MPI_Win* win) {
        void* whole = win == nullptr || *win == MPI_WIN_NULL ? nullptr : attribute_of(*win, realigned_keyval);
        check(next(win));
        if (whole != nullptr) check(back_end.Free_mem(whole));
      },
      &realigned);
  // Shared memory cannot be placed by anyone but the back end.
  wrap_each<&Table::Win_allocate_shared, &Table::Win_allocate_shared_c>(
      Stage::repair,
      [](auto next, MPI_Aint size, auto unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
        check(
            without_alignment(info, [&](MPI_Info rest) { return next(size, unit, rest, comm, base, win); }));
        const bool is_apart = hint(info, "alloc_shared_noncontig") == "true";
        MPI_Aint before = 0;
        check(internal_calls.Scan(&size, &before, 1, MPI_AINT, MPI_SUM, comm));
        // In contiguous memory, only the first part has to be aligned.
        if (!is_any_misaligned(*static_cast<void**>(base), is_apart || before == size ? size : 0,
                               alignment_in(info), comm))
          return;
        check(internal_calls.Win_free(win));
        refuse(
            "this back end cannot give a shared window the mpi_minimum_memory_alignment that was asked for.",
            MPI_ERR_UNSUPPORTED_OPERATION, comm);
      });
}

// Another rank's memory may be reported as out of reach, with the size 0 (MPI 5.0, section 12.2.3).
void query_any_window() {
  wrap_each<&Table::Win_shared_query, &Table::Win_shared_query_c>(
      Stage::repair, [](auto next, MPI_Win win, int rank, MPI_Aint* size, auto* unit, void* base) {
        const bool is_valid = win != MPI_WIN_NULL && size != nullptr && unit != nullptr && base != nullptr;
        const int flavor =
            is_valid ? *static_cast<int*>(attribute_of(win, MPI_WIN_CREATE_FLAVOR)) : MPI_WIN_FLAVOR_SHARED;
        if (flavor != MPI_WIN_FLAVOR_CREATE && flavor != MPI_WIN_FLAVOR_ALLOCATE)
          return check(next(win, rank, size, unit, base));
        auto* group = result_of<MPI_Group>(back_end.Win_get_group, win);
        const bool is_own = rank == MPI_PROC_NULL || rank == result_of<int>(back_end.Group_rank, group);
        const bool is_member = rank >= 0 && rank < result_of<int>(back_end.Group_size, group);
        back_end.Group_free(&group);
        if (!is_own && !is_member) {
          back_end.Win_call_errhandler(win, MPI_ERR_RANK);
          throw Failed{MPI_ERR_RANK};
        }
        *size = is_own ? *static_cast<MPI_Aint*>(attribute_of(win, MPI_WIN_SIZE)) : 0;
        *unit = *static_cast<int*>(attribute_of(win, MPI_WIN_DISP_UNIT));
        *static_cast<void**>(base) = is_own ? attribute_of(win, MPI_WIN_BASE) : nullptr;
      });
}

}  // namespace mpimux::emulate
