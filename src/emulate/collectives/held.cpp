// Counts who holds each handle.
#include "emulate/collectives/held.hpp"

#include <map>

namespace mpimux::emulate {
namespace {

LateRoute holding;

template <class Handle, auto free>
struct Holders {
  struct Use {
    int holders = 0, frees = 0;
  };

  std::shared_ptr<void> hold(Handle handle) {
    holding.open();
    const std::lock_guard lock(mutex);
    ++uses[handle].holders;
    return {nullptr, [=, this](void*) { release(handle); }};
  }

  void release(Handle handle) {
    std::unique_lock lock(mutex);
    if (--uses[handle].holders > 0) return;
    const int frees = uses.extract(handle).mapped().frees;
    lock.unlock();
    for (int i = 0; i < frees; ++i) {
      Handle copy = handle;
      (back_end.*free)(&copy);
    }
  }

  bool put_off_free(Handle* handle, Handle null) {
    const std::lock_guard lock(mutex);
    const auto found = handle == nullptr ? uses.end() : uses.find(*handle);
    if (found == uses.end()) return false;
    ++found->second.frees;
    *handle = null;
    return true;
  }

  std::mutex mutex;
  std::map<Handle, Use> uses;
};

using Types = Holders<MPI_Datatype, &Table::Type_free>;
using Ops = Holders<MPI_Op, &Table::Op_free>;

}  // namespace

void put_off_frees() {
  wrap(
      Stage::bookkeeping, with_emulation.Type_free,
      [](auto next, MPI_Datatype* type) {
        return the<Types>().put_off_free(type, MPI_DATATYPE_NULL) ? MPI_SUCCESS : next(type);
      },
      &holding);
  wrap(
      Stage::bookkeeping, with_emulation.Op_free,
      [](auto next, MPI_Op* op) { return the<Ops>().put_off_free(op, MPI_OP_NULL) ? MPI_SUCCESS : next(op); },
      &holding);
}

std::shared_ptr<void> hold(MPI_Datatype type) { return the<Types>().hold(type); }
std::shared_ptr<void> hold(MPI_Op op) { return the<Ops>().hold(op); }

}  // namespace mpimux::emulate
