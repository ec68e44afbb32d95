// MPICH 4.0 returns a wrong address from MPI_Win_allocate when an earlier rank's size is no multiple of 16.
// So sizes are rounded up, and MPI_WIN_SIZE is answered from an attribute that holds the true one.
#include "emulate/support.hpp"

namespace mpimux::emulate {
namespace {

std::atomic<int> keyval = MPI_KEYVAL_INVALID;

void keep_true_size(MPI_Win win, MPI_Aint size) {
  static const int made = [] {
    int number = MPI_KEYVAL_INVALID;
    const auto forget = [](MPI_Win, int, void* kept, void*) {
      return delete static_cast<MPI_Aint*>(kept), MPI_SUCCESS;
    };
    check(own.Win_create_keyval(MPI_WIN_NULL_COPY_FN, forget, &number, nullptr));
    return keyval = number;
  }();
  check(own.Win_set_attr(win, made, new MPI_Aint(size)));
}

template <auto entry>
void round_up_sizes() {
  wrap(self.*entry,
       [](auto next, MPI_Aint size, auto unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
         const MPI_Aint rounded = size > 0 && size < LONG_MAX - 15 ? (size + 15) / 16 * 16 : size;
         check(next(rounded, unit, info, comm, base, win));
         if (rounded != size) keep_true_size(*win, size);
       });
}

}  // namespace

void repair_windows() {
  if (!surroundings().has_hollow_large_counts || lacks(self.Win_allocate_c) || !lacks(self.Buffer_flush))
    return;
  round_up_sizes<&Table::Win_allocate>();
  round_up_sizes<&Table::Win_allocate_c>();
  wrap(self.Win_get_attr, [](auto next, MPI_Win win, int wanted, void* value, int* found) {
    if (wanted == MPI_WIN_SIZE && keyval != MPI_KEYVAL_INVALID) {
      check(next(win, keyval, value, found));
      if (*found != 0) return;
    }
    check(next(win, wanted, value, found));
  });
}

}  // namespace mpimux::emulate
