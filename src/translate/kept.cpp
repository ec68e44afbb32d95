// Allocates, numbers and frees the blocks behind kept requests.
#include "translate/kept.hpp"

#include <algorithm>
#include <cstdlib>

#include "dispatch/integer_table.hpp"

namespace mpimux::translate {
namespace {

IntegerTable& integers() {
  static auto& table = *new IntegerTable(kept_request_integers);
  return table;
}

}  // namespace

Kept* Kept::allocate(std::int64_t length, std::size_t element_size) noexcept {
  void* block =
      std::malloc(sizeof(Kept) + static_cast<std::size_t>(std::max<std::int64_t>(length, 0)) * element_size);
  return block == nullptr ? nullptr : new (block) Kept{};
}

void Kept::release(std::intptr_t request) noexcept {
  while (marks(request)) {
    Kept* kept = of(request);
    request = kept->request;
    if (kept->integer != 0) integers().release(kept->integer);
    std::free(kept);
    --alive;
  }
}

int Kept::to_int(std::intptr_t request) noexcept {
  return integers().number(of(request), of(request)->integer);
}

std::intptr_t Kept::from_int(int integer) noexcept {
  auto* kept = integers().covers(integer) ? static_cast<Kept*>(integers().find(integer)) : nullptr;
  return kept == nullptr ? 0 : kept->handle();
}

}  // namespace mpimux::translate
