// What a rank takes for its own process: its end, its libraries, its names and its standard streams.
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "common/scoped_value.hpp"
#include "simulate/libc.hpp"
#include "simulate/simgrid.hpp"

namespace mpimux::simulate {

MPIMUX_IN_PLACE_OF(exit, void, int status) {
  if (Rank* rank = current_rank()) rank->exit(status);
  MPIMUX_REAL(exit)(status);
}

MPIMUX_IN_PLACE_OF(_exit, void, int status) {
  if (Rank* rank = current_rank()) rank->exit(status, false);
  MPIMUX_REAL(_exit)(status);
}

MPIMUX_IN_PLACE_OF(_Exit, void, int status) { own__exit(status); }

// atexit and the destructors of static objects come here. A shared library's have to wait for the last rank.
MPIMUX_IN_PLACE_OF(__cxa_atexit, int, void (*handler)(void*), void* argument, void* library) {
  Rank* rank = current_rank();
  if (rank == nullptr || !rank->owns(library)) return MPIMUX_REAL(__cxa_atexit)(handler, argument, library);
  rank->exit_handlers.emplace_back([=] { handler(argument); });
  return 0;
}

MPIMUX_IN_PLACE_OF(on_exit, int, void (*handler)(int, void*), void* argument) {
  Rank* rank = current_rank();
  if (rank == nullptr) return MPIMUX_REAL(on_exit)(handler, argument);
  rank->exit_handlers.emplace_back([=] { handler(rank->status, argument); });
  return 0;
}

MPIMUX_IN_PLACE_OF(dlopen, void*, const char* name, int flags) try {
  Rank* rank = current_rank();
  if (rank == nullptr) return MPIMUX_REAL(dlopen)(name, flags);
  const Module* module = rank->copies[rank->program].module;
  if (name != nullptr) {
    const ScopedValue busy(rank->is_in_simulator, true);
    const auto caller = std::ranges::find_if(
        rank->copies,
        [place = __builtin_return_address(0)](const Copy& copy) { return copy.contains(place); });
    const std::string file = file_for_dlopen(name, caller == rank->copies.end() ? *module : *caller->module);
    module = module_named(file);
    if (module == nullptr) return MPIMUX_REAL(dlopen)(file.c_str(), flags);
  }
  const bool is_loaded = std::ranges::count(rank->copies, module, &Copy::module) != 0;
  return is_loaded || (flags & RTLD_NOLOAD) == 0 ? rank->open(*module) : nullptr;
} catch (const std::runtime_error& error) {
  end_job(1, error.what());
}

// Programs name their files by it. No real process has so high a number.
MPIMUX_IN_PLACE_OF(getpid, pid_t) {
  const pid_t real = MPIMUX_REAL(getpid)();
  const Rank* rank = current_rank();
  return rank == nullptr ? real : (1 << 22) + real % 8192 * (1 << 17) + rank->number;
}

MPIMUX_IN_PLACE_OF(kill, int, pid_t process, int signal) {
  return MPIMUX_REAL(kill)(process == own_getpid() ? MPIMUX_REAL(getpid)() : process, signal);
}

MPIMUX_IN_PLACE_OF(gethostname, int, char* name, std::size_t room) {
  if (current_rank() == nullptr) return MPIMUX_REAL(gethostname)(name, room);
  std::snprintf(name, room, "%s", simgrid->own_host());
  return 0;
}

MPIMUX_IN_PLACE_OF(chdir, int, const char* path) {
  const int result = MPIMUX_REAL(chdir)(path);
  if (Rank* rank = current_rank(); rank != nullptr && result == 0) note_new_folder(*rank);
  return result;
}

MPIMUX_IN_PLACE_OF(pthread_create, int, pthread_t* thread, const pthread_attr_t* attributes,
                   void* (*body)(void*), void* argument) {
  struct Start {
    const Rank* rank;
    void* (*body)(void*);
    void* argument;
  };
  const Rank* rank = current_rank();
  if (rank == nullptr) return MPIMUX_REAL(pthread_create)(thread, attributes, body, argument);
  return MPIMUX_REAL(pthread_create)(
      thread, attributes,
      [](void* given) {
        const Start start = *std::unique_ptr<Start>(static_cast<Start*>(given));
        initialise_thread_locals(*start.rank);
        return start.body(start.argument);
      },
      new Start{rank, body, argument});
}

static bool is_standard(const std::FILE* stream) {
  return stream == stdin || stream == stdout || stream == stderr;
}

// The other ranks still need these.
MPIMUX_IN_PLACE_OF(fclose, int, std::FILE* stream) {
  return current_rank() != nullptr && is_standard(stream) ? std::fflush(stream) : MPIMUX_REAL(fclose)(stream);
}

MPIMUX_IN_PLACE_OF(freopen, std::FILE*, const char* path, const char* mode, std::FILE* stream) {
  if (const Rank* rank = current_rank(); rank != nullptr && is_standard(stream)) {
    end_job(
        1,
        fmt::format(
            "rank {} reopens a standard stream, which all simulated ranks share. Open another file instead.",
            rank->number));
  }
  return MPIMUX_REAL(freopen)(path, mode, stream);
}

MPIMUX_IN_PLACE_OF(freopen64, std::FILE*, const char* path, const char* mode, std::FILE* stream) {
  return own_freopen(path, mode, stream);
}

// std::ios_base::sync_with_stdio. Turning that off would destroy the buffer behind every rank's copy of
// std::cout.
MPIMUX_IN_PLACE_OF(_ZNSt8ios_base15sync_with_stdioEb, bool, bool /*wanted*/) { return true; }

}  // namespace mpimux::simulate
