// Keeps the values of Fortran's attributes.
#include "fortran/attributes.hpp"

#include <map>

namespace mpimux::fortran {
namespace {

struct Boxes {
  std::mutex mutex;
  std::unordered_map<int, std::unique_ptr<MPI_Aint>> states;
  std::unordered_map<void*, bool> owned;  // false for a shared one
  std::map<MPI_Aint, MPI_Aint> shared;
};

Boxes& boxes() {
  static auto& all = *new Boxes;
  return all;
}

}  // namespace

void* box(MPI_Aint value, int standard_keyval) {
  const std::lock_guard lock(boxes().mutex);
  const bool owned = boxes().states.contains(standard_keyval);
  MPI_Aint* place = owned ? new MPI_Aint(value) : &boxes().shared.emplace(value, value).first->second;
  boxes().owned[place] = owned;
  return place;
}

void release_box(void* attribute) {
  const std::lock_guard lock(boxes().mutex);
  const auto found = boxes().owned.find(attribute);
  if (found == boxes().owned.end() || !found->second) return;
  boxes().owned.erase(found);
  delete static_cast<MPI_Aint*>(attribute);
}

MPI_Aint fortran_value(void* attribute) {
  const std::lock_guard lock(boxes().mutex);
  return boxes().owned.contains(attribute) ? at<MPI_Aint>(attribute) : reinterpret_cast<MPI_Aint>(attribute);
}

void adopt_keyval(int standard_keyval, MPI_Aint* state) {
  const std::lock_guard lock(boxes().mutex);
  boxes().states[standard_keyval].reset(state);
}

}  // namespace mpimux::fortran
