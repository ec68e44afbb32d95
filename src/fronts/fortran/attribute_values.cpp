// What attribute values need a lock for.
#include "fronts/fortran/attribute_values.hpp"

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
  std::map<MPI_Aint, AttributeValue*> shared;
  std::unordered_set<void*> further;
  std::size_t first_used = 0;
  AttributeValue* released = nullptr;
};

Store& store() {
  static auto& all = *new Store;
  return all;
}

}  // namespace

AttributeValue AttributeValue::pool_[first_count];
AttributeValue* const AttributeValue::first_ = pool_;

AttributeValue* AttributeValue::make_with_lock(AttributeValue* unused, int standard_keyval, MPI_Aint value) {
  Store& all = store();
  const std::lock_guard lock(all.mutex);
  if (unused != nullptr) unused->add_to(all.released);
  const bool owned = all.states.contains(standard_keyval);
  AttributeValue* unshared = nullptr;
  AttributeValue*& stored = owned ? unshared : all.shared[value];
  if (stored != nullptr) return stored;
  if (all.released != nullptr) {
    stored = std::exchange(all.released, all.released->next_released_);
  } else if (all.first_used < first_count) {
    stored = &first_[all.first_used++];
  } else {
    all.further.insert(stored = new AttributeValue);
    has_further_ = true;
  }
  stored->value_ = value;
  stored->owner_ = owned ? standard_keyval : no_owner;
  return stored;
}

void AttributeValue::add_to(AttributeValue*& released) {
  owner_ = no_owner;
  next_released_ = std::exchange(released, this);
}

bool AttributeValue::is_listed(void* attribute) noexcept {
  const std::lock_guard lock(store().mutex);
  return store().further.contains(attribute);
}

int AttributeValue::release_further(AttributeValue* stored) noexcept {
  return is_further(stored) && stored->is_owned() ? stored->make_spare() : MPI_SUCCESS;
}

int AttributeValue::give_back(AttributeValue* displaced, const AttributeValue* by) noexcept {
  const std::lock_guard lock(store().mutex);
  // One that is released twice displaces itself.
  if (displaced != by) displaced->add_to(store().released);
  return MPI_SUCCESS;
}

void AttributeValue::adopt_keyval(int standard_keyval, MPI_Aint* state) {
  const std::lock_guard lock(store().mutex);
  store().states[standard_keyval].reset(state);
}

}  // namespace mpimux::fortran
