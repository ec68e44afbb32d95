// What boxes need a lock for.
#include "fortran/boxes.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace mpimux::fortran {
namespace {

struct Store {
  std::mutex mutex;
  std::unordered_map<int, std::unique_ptr<MPI_Aint>> states;  // by keyval
  std::map<MPI_Aint, Box*> shared;
  std::unordered_set<void*> further;
  std::size_t first_used = 0;
  Box* released = nullptr;
};

Store& store() {
  static auto& all = *new Store;
  return all;
}

}  // namespace

Box Box::pool_[first_count];
Box* const Box::first_ = pool_;
constinit Box Box::no_spare_{no_owner};

Box* Box::make_with_lock(Box* unused, int standard_keyval, MPI_Aint value) {
  Store& all = store();
  const std::lock_guard lock(all.mutex);
  if (unused->is_owned()) unused->add_to(all.released);
  const bool owned = all.states.contains(standard_keyval);
  Box* unshared = nullptr;
  Box*& box = owned ? unshared : all.shared[value];
  if (box != nullptr) return box;
  if (all.released != nullptr) {
    box = std::exchange(all.released, all.released->next_released_);
  } else if (all.first_used < first_count) {
    box = &first_[all.first_used++];
  } else {
    all.further.insert(box = new Box);
    has_further_ = true;
  }
  box->value_ = value;
  box->owner_ = owned ? standard_keyval : no_owner;
  return box;
}

void Box::add_to(Box*& released) {
  owner_ = no_owner;
  next_released_ = std::exchange(released, this);
}

bool Box::is_listed(void* attribute) noexcept {
  const std::lock_guard lock(store().mutex);
  return store().further.contains(attribute);
}

int Box::release_further(Box* box) noexcept {
  return is_further(box) && box->is_owned() ? box->make_spare() : MPI_SUCCESS;
}

int Box::give_back(Box* displaced) noexcept {
  const std::lock_guard lock(store().mutex);
  // One that is released twice displaces itself.
  if (displaced != spare_) displaced->add_to(store().released);
  return MPI_SUCCESS;
}

void Box::adopt_keyval(int standard_keyval, MPI_Aint* state) {
  const std::lock_guard lock(store().mutex);
  store().states[standard_keyval].reset(state);
}

}  // namespace mpimux::fortran
