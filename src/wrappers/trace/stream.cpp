// Maps and extends an events file.
#include "wrappers/trace/stream.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>
#include <vector>

#include "loader/failure.hpp"
#include "wrappers/run.hpp"
#include "wrappers/trace/allowance.hpp"

namespace mpimux::record {
namespace {

using format::window_size;

static_assert(sizeof(Window) == format::header_size + window_size);

// The descriptors are the program's. Further threads open their file for each write.
constexpr int threads_with_descriptors = 4;

Window* new_window(void* address) {
  void* memory = mmap(address, sizeof(Window), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (address == nullptr ? 0 : MAP_FIXED), -1, 0);
  if (memory == MAP_FAILED) loader::fail("out of memory for the trace.");
  return new (memory) Window;
}

// A failed MAP_FIXED could take the old pages with it, so a trial comes first. UCX's hook for mremap drops
// the address, so that cannot move the trial into place.
bool map_shared(Window* window, int descriptor) {
  void* trial = mmap(nullptr, sizeof(Window), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (trial == MAP_FAILED) return false;
  munmap(trial, sizeof(Window));
  return mmap(window, sizeof(Window), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) !=
         MAP_FAILED;
}

std::string suffix_of(int thread, const char* kind) {
  return loader::concat(std::to_string(thread), ".", kind);
}

}  // namespace

// The events file, for the time of one write.
class Stream::File {
 public:
  explicit File(const Stream& stream)
      : is_own_(stream.descriptor_ < 0),
        descriptor_(is_own_ ? run().reopen(suffix_of(stream.thread_, "events")) : stream.descriptor_) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (is_own_ && descriptor_ >= 0) close(descriptor_);
  }
  operator int() const { return descriptor_; }

 private:
  bool is_own_;
  int descriptor_;
};

void Window::aim() {
  const std::uint64_t start = header_.position - header_.position % window_size;
  origin_ = reinterpret_cast<std::uintptr_t>(records_) - start;
  call_limit_ = start + window_size - format::largest_padding;
  limit_ = start + window_size - 256;
}

void Window::turn() noexcept {
  const int saved_errno = errno;
  Stream& stream = Stream::mine();
  const std::lock_guard lock(stream.mutex_);
  const std::uint64_t used = header_.position % window_size;
  records_[used] = static_cast<char>(format::Type::padding);
  if (this == stream.windows_[0]) stream.store_full_window();
  header_.position += window_size - used;
  aim();
  stream.after_tallies = nullptr;
  errno = saved_errno;
}

Stream::Stream(int thread) : windows_{new_window(nullptr), new_window(nullptr)}, thread_(thread) {
  for (Window* each : windows_) each->aim();
  attach();
}

void Stream::store_full_window() {
  Window& window = *windows_[0];
  if (!has_file_) {
    // Before MPI has started there is no file yet. The totals wait for it, and the window begins anew.
    if (!is_tried_) dropped_.add(window.records_);
    unsaved_windows_ = 1;
    window.header_.position -= window_size;
    return;
  }
  const File file(*this);
  // After one window has found no room, no later one is added. So the file has one gap.
  if (window.header_.lost == 0 && may_write(window_size) &&
      run().write(file, window.records_, window_size, sizeof(Window) + written_)) {
    written_ += window_size;
    return;
  }
  keep_as_latest(file);
  // The totals of many pairs of ranks could take longer to write than the windows did.
  if (++unsaved_windows_ * window_size / 8 >= dropped_size_) save_dropped();
}

// The file's last window gives way, so that a whole one is left before the end. The first has MPI_Init.
void Stream::keep_as_latest(const File& file) {
  Window& window = *windows_[0];
  std::vector<char> older(window_size);
  const std::uint64_t place = sizeof(Window) + written_ - window_size;
  const bool has_slot = written_ >= 2 * window_size &&
                        pread(file, older.data(), window_size, static_cast<off_t>(place)) == window_size;
  if (has_slot && run().write(file, window.records_, window_size, place)) {
    dropped_.add(older.data());
    window.header_.kept = window_size;
  } else {
    // Whatever the slot holds is older than this window, and goes too.
    if (has_slot && window.header_.kept != 0) dropped_.add(older.data());
    window.header_.lost += std::exchange(window.header_.kept, 0);
    written_ = 0;
    dropped_.add(window.records_);
  }
  window.header_.lost += window_size;
}

void Stream::save_dropped() {
  const std::string text = dropped_.text(run().shortfall());
  const std::string suffix = suffix_of(thread_, "dropped");
  const int descriptor = dropped_size_ == 0 ? run().create(suffix) : run().reopen(suffix);
  run().write(descriptor, text.data(), text.size(), 0);
  if (descriptor >= 0) close(descriptor);
  dropped_size_ = text.size();
  unsaved_windows_ = 0;
}

// The header last, as it says how many records count.
void Stream::save_window(const File& file) {
  const format::Header header = windows_[0]->header_;
  if (run().write(file, windows_[0]->records_, header.position % window_size, format::header_size))
    run().write(file, &header, sizeof header, 0);
}

void Stream::save() {
  const std::lock_guard lock(mutex_);
  if (!has_file_) return;
  if (!is_mapped_) save_window(File(*this));
  if (unsaved_windows_ > 0) save_dropped();
}

void Stream::attach() {
  const std::lock_guard lock(mutex_);
  if (!run().has_folder() || std::exchange(is_tried_, true)) return;
  // A rank's first thread is worth its window in any case.
  if (!may_write(sizeof(Window)) && thread_ > 0) return;
  descriptor_ = run().create(suffix_of(thread_, "events"));
  has_file_ = run().reserve(descriptor_, sizeof(Window));
  if (has_file_) {
    save_window(File(*this));
    is_mapped_ = map_shared(windows_[0], descriptor_);
    if (is_mapped_) windows_[0]->aim();
    if (!is_mapped_) keep_saving_streams();
  }
  if (descriptor_ >= 0 && (!has_file_ || thread_ >= threads_with_descriptors))
    close(std::exchange(descriptor_, -1));
}

// Another thread of the parent's may have held the lock.
void Stream::detach() {
  new (&mutex_) std::mutex;
  new_window(windows_[0])->aim();
  after_tallies = nullptr;
  has_file_ = false;
}

}  // namespace mpimux::record
