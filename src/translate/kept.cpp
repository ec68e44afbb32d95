// Allocates and frees the blocks behind kept requests.
#include "translate/kept.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace mpimux::translate {

Kept* Kept::allocate(std::int64_t length, std::size_t element_size) noexcept {
  void* block =
      std::malloc(sizeof(Kept) + static_cast<std::size_t>(std::max<std::int64_t>(length, 0)) * element_size);
  return block == nullptr ? nullptr : new (block) Kept{};
}

void Kept::release(std::intptr_t request) noexcept {
  while (marks(request)) {
    Kept* kept = of(request);
    request = kept->request;
    std::free(kept);
    --alive;
  }
}

}  // namespace mpimux::translate
