// Keeps the values of Fortran's attributes.
#include "fortran/attributes.hpp"

#include <map>
#include <vector>

namespace mpimux::fortran {
namespace {

struct Boxes {
  std::mutex mutex;
  std::unordered_map<int, std::unique_ptr<MPI_Aint>> states;
  std::unordered_map<void*, bool> owned;  // false for a shared one
  std::map<MPI_Aint, MPI_Aint*> shared;
  std::size_t first_used = 0;
  std::vector<MPI_Aint*> first_released;

  MPI_Aint* make(MPI_Aint value) {
    MPI_Aint* place = nullptr;
    if (!first_released.empty()) {
      place = first_released.back();
      first_released.pop_back();
    } else if (first_used < first_boxes.size()) {
      place = &first_boxes[first_used++];
    } else {
      has_further_boxes = true;
      place = new MPI_Aint;
    }
    *place = value;
    return place;
  }
};

Boxes& boxes() {
  static auto& all = *new Boxes;
  return all;
}

}  // namespace

void* box(MPI_Aint value, int standard_keyval) {
  const std::lock_guard lock(boxes().mutex);
  const bool owned = boxes().states.contains(standard_keyval);
  MPI_Aint* unshared = nullptr;
  MPI_Aint*& place = owned ? unshared : boxes().shared[value];
  if (place == nullptr) place = boxes().make(value);
  boxes().owned[place] = owned;
  return place;
}

void release_box(void* attribute) {
  const std::lock_guard lock(boxes().mutex);
  const auto found = boxes().owned.find(attribute);
  if (found == boxes().owned.end() || !found->second) return;
  boxes().owned.erase(found);
  auto* place = static_cast<MPI_Aint*>(attribute);
  is_among_first_boxes(place) ? boxes().first_released.push_back(place) : delete place;
}

bool is_further_box(void* attribute) noexcept {
  const std::lock_guard lock(boxes().mutex);
  return boxes().owned.contains(attribute);
}

void adopt_keyval(int standard_keyval, MPI_Aint* state) {
  const std::lock_guard lock(boxes().mutex);
  boxes().states[standard_keyval].reset(state);
}

}  // namespace mpimux::fortran
