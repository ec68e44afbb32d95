// Maps and extends an events file.
#include "wrappers/trace/stream.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "loader/failure.hpp"
#include "wrappers/run.hpp"

namespace mpimux::record {
namespace {

static_assert(sizeof(Window) == format::header_size + format::window_size);

Window* new_window(void* address) {
  void* memory = mmap(address, sizeof(Window), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (address == nullptr ? 0 : MAP_FIXED), -1, 0);
  if (memory == MAP_FAILED) loader::fail("out of memory for the trace.");
  return new (memory) Window;
}

}  // namespace

void Window::aim() {
  origin_ = reinterpret_cast<std::uintptr_t>(records_) -
            (header_.position - header_.position % format::window_size);
  limit_ = header_.position - header_.position % format::window_size + format::window_size -
           format::largest_padding;
}

void Window::turn() noexcept {
  const int saved_errno = errno;
  const std::uint64_t used = header_.position % format::window_size;
  records_[used] = static_cast<char>(format::Type::padding);
  if (descriptor_ >= 0 &&
      run().write(descriptor_, records_, format::window_size, sizeof(Window) + written_)) {
    written_ += format::window_size;
  } else {
    // No later window is written either, so that the file has one gap: just before its last window.
    descriptor_ = -1;
    header_.lost += format::window_size;
  }
  header_.position += format::window_size - used;
  aim();
  errno = saved_errno;
}

Stream::Stream(int thread) : windows_{new_window(nullptr), new_window(nullptr)}, thread_(thread) {
  for (Window* each : windows_) each->aim();
  attach();
}

void Stream::attach() {
  if (run().folder.empty() || std::exchange(attached_, true)) return;
  Window* window = windows_[0];
  const int descriptor = run().create(std::to_string(thread_) + ".events");
  const std::size_t used = format::header_size + window->header_.position % format::window_size;
  if (!run().reserve(descriptor, sizeof(Window)) || !run().write(descriptor, window, used, 0)) return;
  if (mmap(window, sizeof(Window), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) ==
      MAP_FAILED)
    return detach();
  window->descriptor_ = descriptor;
}

void Stream::detach() { new_window(windows_[0])->aim(); }

}  // namespace mpimux::record
