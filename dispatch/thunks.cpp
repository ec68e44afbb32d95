// Makes thunks from pages of identical code, each with a page of records beside it.
#include "dispatch/thunks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <string>

extern "C" {
[[gnu::visibility("hidden")]] extern const char mpimux_thunk_code[];
[[gnu::visibility("hidden")]] extern const char mpimux_thunk_bridge[];
}

namespace mpimux {
namespace {

// Both as in thunk_code.S. The distance is a multiple of every page size in use.
constexpr std::size_t thunk_size = 32;
constexpr std::size_t record_distance = 65536;

struct Record {
  const void* bridge;
  void* target;
  void* context;
};

class Thunks {
 public:
  void* find_or_make(void* target, void* context) {
    const std::lock_guard lock(mutex_);
    char*& thunk = made_[{target, context}];
    if (thunk == nullptr && (next_ != end_ || add_page())) {
      thunk = next_;
      next_ += thunk_size;
      new (thunk + record_distance) Record{mpimux_thunk_bridge, target, context};
    }
    return thunk;
  }

 private:
  // Hardened systems let no memory become executable that has been writable, so the code comes from a file.
  static bool map_code(char* place, std::size_t size) {
    std::string copies;
    while (copies.size() < size) copies.append(mpimux_thunk_code, thunk_size);
    const int file = memfd_create("mpimux-thunks", MFD_CLOEXEC);
    if (file < 0) return false;
    const bool is_mapped = write(file, copies.data(), size) == static_cast<ssize_t>(size) &&
                           mmap(place, size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file, 0) == place;
    close(file);
    return is_mapped;
  }

  bool add_page() {
    const auto page = static_cast<std::size_t>(getpagesize());
    void* block =
        mmap(nullptr, record_distance + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) return false;
    auto* code = static_cast<char*>(block);
    if (!map_code(code, page)) {
      munmap(block, record_distance + page);
      return false;
    }
    next_ = code;
    end_ = code + page;
    return true;
  }

  std::mutex mutex_;
  std::map<std::pair<void*, void*>, char*> made_;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace

void* make_thunk(void* target, void* context) noexcept try {
  static auto& thunks = *new Thunks;  // never destroyed: MPI may be called from exit handlers
  return thunks.find_or_make(target, context);
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace mpimux
