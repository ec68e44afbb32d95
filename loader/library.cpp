// Opens shared libraries and rewrites their imports.
#include "loader/library.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "loader/elf.hpp"
#include "loader/environment.hpp"
#include "loader/failure.hpp"

namespace mpimux::loader {
namespace {

// Makes the part that the dynamic linker protected after relocation (RELRO) writable, when first needed.
class Writer {
 public:
  Writer(const link_map& object, const Elf& elf) : path_(object.l_name) {
    const auto page_mask = ~static_cast<Elf64_Addr>(getpagesize() - 1);
    for (const auto& segment : elf.segments()) {
      if (segment.p_type != PT_GNU_RELRO) continue;
      // glibc rounds both ends down.
      start_ = (object.l_addr + segment.p_vaddr) & page_mask;
      size_ = ((object.l_addr + segment.p_vaddr + segment.p_memsz) & page_mask) - start_;
    }
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    if (opened_) mprotect(reinterpret_cast<void*>(start_), size_, PROT_READ);
  }

  void write(Elf64_Addr address, void* value) {
    auto* place = reinterpret_cast<void**>(address);
    if (*place == value) return;
    if (!opened_ && address - start_ < size_) {
      opened_ = mprotect(reinterpret_cast<void*>(start_), size_, PROT_READ | PROT_WRITE) == 0;
      if (!opened_) throw Failure("cannot rewrite the MPI imports of ", path_, ": ", std::strerror(errno));
    }
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
  }

 private:
  const char* path_;
  Elf64_Addr start_ = 0, size_ = 0;
  bool opened_ = false;
};

bool holds(std::span<const Elf64_Phdr> segments, Elf64_Addr offset) {
  return std::any_of(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

}  // namespace

Library::Library(void* handle) : object_(static_cast<link_map*>(handle)) {}

Library Library::open(const std::string& path, int flags) {
  // The mark tells redirect.so that the real library is meant. It cannot go by the caller, as a sanitizer
  // stands in for every caller of dlopen.
  const bool is_audited = raw_variable("LD_AUDIT") != nullptr && path.starts_with('/');
  const std::string name = is_audited ? "/." + path : path;
  // At exit Memcheck has glibc free what lazy binding needs, and UCX's hook on munmap runs after that.
  void* handle = is_under_memcheck() ? dlopen(name.c_str(), flags | RTLD_NOW | RTLD_NODELETE) : nullptr;
  if (handle == nullptr) handle = dlopen(name.c_str(), flags | RTLD_LAZY | RTLD_NODELETE);
  if (handle == nullptr) throw Failure("cannot be loaded: ", dlerror());
  return Library(handle);
}

std::optional<Library> Library::if_loaded(const char* name) {
  void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return std::nullopt;
  dlclose(handle);
  return Library(handle);
}

std::optional<Library> Library::containing(const void* address) {
  std::pair<Elf64_Addr, link_map*> search{reinterpret_cast<Elf64_Addr>(address), nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        if (!holds({info->dlpi_phdr, info->dlpi_phnum}, wanted - info->dlpi_addr)) return 0;
        for (found = _r_debug.r_map; found != nullptr && found->l_name != info->dlpi_name;)
          found = found->l_next;
        return 1;
      },
      &search);
  return search.second == nullptr ? std::nullopt : std::optional(Library(search.second));
}

std::vector<Library> Library::all() {
  std::vector<Library> libraries;
  // The list cannot change while dl_iterate_phdr runs its callback.
  dl_iterate_phdr(
      [](dl_phdr_info*, std::size_t, void* found) {
        for (link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
          static_cast<std::vector<Library>*>(found)->emplace_back(object);
        }
        return 1;
      },
      &libraries);
  return libraries;
}

const char* Library::soname() const {
  const auto names = Elf::loaded(*object_).strings(DT_SONAME);
  return names.empty() ? "" : names[0].data();
}

void* Library::find(const char* symbol) const { return dlsym(object_, symbol); }

bool Library::contains(const void* address) const { return containing(address) == *this; }

std::vector<Library> Library::closure(const std::vector<Library>& excluded) const {
  std::vector<Library> found{*this};
  std::vector<std::string_view> seen;
  const auto among = [](const auto& list, const auto& item) {
    return std::find(list.begin(), list.end(), item) != list.end();
  };
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const std::string_view name : Elf::loaded(found[next].object()).strings(DT_NEEDED)) {
      if (among(seen, name)) continue;
      seen.push_back(name);
      const auto needed = if_loaded(name.data());
      if (needed && !among(found, *needed) && !among(excluded, *needed)) found.push_back(*needed);
    }
  }
  return found;
}

void Library::rebind(const std::function<void*(std::string_view)>& target) const {
  const Elf elf = Elf::loaded(*object_);
  Writer writer(*object_, elf);
  elf.for_each_import([&](const Elf::Import& import) {
    if (auto* address = static_cast<char*>(target(import.symbol.name))) {
      writer.write(object_->l_addr + import.address, address + import.addend);
    }
  });
}

// It reads between variables, where AddressSanitizer keeps its guards.
[[gnu::no_sanitize_address]] void Library::rewrite_pointers(
    const std::function<void*(void*)>& replacement) const {
  const Elf elf = Elf::loaded(*object_);
  Writer writer(*object_, elf);
  for (const auto& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const Elf64_Addr start = object_->l_addr + segment.p_vaddr;
    for (Elf64_Addr at = (start + 7) & ~Elf64_Addr{7}; at + sizeof(void*) <= start + segment.p_memsz;
         at += sizeof(void*)) {
      void* pointer = *reinterpret_cast<void**>(at);
      if (void* better = pointer == nullptr ? nullptr : replacement(pointer)) writer.write(at, better);
    }
  }
}

}  // namespace mpimux::loader
