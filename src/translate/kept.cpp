// Gives out and takes back the records behind kept requests.
#include "translate/kept.hpp"

#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "dispatch/integers.hpp"

namespace mpimux::translate {
namespace {

// Records are used again, and their handles with them, as the layers above expect of any request.
std::mutex mutex;
Kept* spare = nullptr;

}  // namespace

std::atomic<long> Kept::alive = 0;

Kept* Kept::take() noexcept {
  const std::lock_guard lock(mutex);
  if (spare != nullptr) return std::exchange(spare, static_cast<Kept*>(spare->array));
  auto* made = new (std::nothrow) Kept{};
  if (made != nullptr) made->integer = to_integer(made->handle());
  return made;
}

void Kept::give_back(Kept* kept) noexcept {
  const std::lock_guard lock(mutex);
  kept->array = std::exchange(spare, kept);
}

void Kept::release(std::intptr_t request) noexcept {
  while (marks(request)) {
    Kept* kept = of(request);
    request = kept->request;
    std::free(kept->array);
    give_back(kept);
    --alive;
  }
}

}  // namespace mpimux::translate
