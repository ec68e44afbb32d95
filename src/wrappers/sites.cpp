// Registers call sites.
#include "wrappers/sites.hpp"

#include <sys/stat.h>
#include <unwind.h>

#include <map>

#include "loader/files.hpp"
#include "loader/identify.hpp"
#include "loader/library.hpp"
#include "wrappers/python.hpp"
#include "wrappers/run.hpp"

namespace mpimux::record {
namespace {

// mpimux's frames have a fixed size, so one slow unwinding serves every later call from that place.
std::uintptr_t size_of_frame_at([[maybe_unused]] std::uintptr_t return_address) {
  struct Search {
    std::uintptr_t return_address, start = 0, size = 0;
  } search{return_address};
#ifdef __x86_64__  // elsewhere the return address has no fixed place in a frame
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& found = *static_cast<Search*>(data);
        if (found.start != 0) return found.size = _Unwind_GetCFA(context) - found.start, _URC_END_OF_STACK;
        if (_Unwind_GetIP(context) == found.return_address) found.start = _Unwind_GetCFA(context);
        return _URC_NO_REASON;
      },
      &search);
#endif
  return search.size;
}

struct Module {
  std::string file;
  std::uintptr_t base = 0;
  std::int64_t modified = 0;
  bool is_own = false;
};

const Module& module_at(std::uintptr_t address) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::pair<std::uintptr_t, std::string>, Module>;
  const auto library = loader::Library::containing(reinterpret_cast<void*>(address));
  const std::lock_guard lock(mutex);
  if (!library) return known[{}];
  const auto [entry, added] = known.try_emplace({library->object().l_addr, library->path()});
  if (added) {
    const std::string file = loader::resolved(*library->path() == '\0' ? "/proc/self/exe" : library->path());
    struct stat status {};
    stat(file.c_str(), &status);
    entry->second = {file, library->object().l_addr, status.st_mtime,
                     loader::is_part_of_mpimux(loader::Elf::loaded(library->object()))};
  }
  return entry->second;
}

void announce(Site& site, const std::string& file, std::uintptr_t offset, std::int64_t modified) {
  static std::atomic<int> next_number = 0;
  site.number = next_number++;
  site.entry_head = format::head(format::Type::enter, site.number);
  site.file = &file;
  site.offset = offset;
  run().note("site", site.number, mpi_name(site.function), file, offset, modified);
}

}  // namespace

Site& Sites::find_slowly(Function function, std::uintptr_t address, char* stack) noexcept {
  for (;;) {
    Site* site = recent_[address % recent_size];
    if (site->address != address || site->function != function) [[unlikely]]
      site = &look_up(function, address);
    if (site->skip == 0) return site->is_in_mpi4py ? in_script(*site) : *site;
    stack += site->skip;
    address = reinterpret_cast<std::uintptr_t*>(stack)[-1];
  }
}

Site& Sites::look_up(Function function, std::uintptr_t address) noexcept {
  const auto [entry, added] = all_.try_emplace(address ^ static_cast<std::uintptr_t>(function) << 52);
  Site& site = entry->second;
  recent_[address % recent_size] = &site;
  if (!added) return site;
  const Module& module = module_at(address);
  site.address = address;
  site.function = function;
  if (module.is_own) site.skip = size_of_frame_at(address);
  if (site.skip != 0) return site;
  site.is_in_mpi4py = module.file.find("/mpi4py/MPI.") != std::string::npos;
  if (!site.is_in_mpi4py) site.quick_address = address;
  announce(site, module.file, address - module.base, module.modified);
  return site;
}

Site& Sites::in_script(Site& in_mpi4py) {
  const auto line = current_script_line();
  if (!line) return in_mpi4py;
  Site*& site = in_scripts_[{line->file, line->number, in_mpi4py.function}];
  if (site != nullptr) return *site;
  // No function has so high a number.
  site = &all_[~in_scripts_.size()];
  site->function = in_mpi4py.function;
  site->is_in_script = true;
  announce(*site, *line->file, line->number, format::in_script);
  return *site;
}

}  // namespace mpimux::record
