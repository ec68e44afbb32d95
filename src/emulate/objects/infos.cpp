// The info calls of MPI 4, whose objects work before the start and after the end. So those that the program
// makes are ours, and a call to the back end gets a copy.
#include "emulate/objects/infos.hpp"

#include <cstring>
#include <unordered_set>

#include "common/lengths.hpp"
#include "emulate/sessions/running.hpp"

// The handle of an info of ours points at this.
struct MPI_ABI_Info {
  mpimux::emulate::Hints hints;
};

namespace mpimux::emulate {
namespace {

struct Ours {
  std::mutex mutex;
  std::unordered_set<MPI_Info> all;
};

bool is_ours(MPI_Info info) {
  const std::lock_guard lock(the<Ours>().mutex);
  return the<Ours>().all.contains(info);
}

void make_ours(const Hints& hints, MPI_Info* info) {
  require_pointers(info);
  const std::lock_guard lock(the<Ours>().mutex);
  the<Ours>().all.insert(*info = new MPI_ABI_Info{hints});
}

Hints hints_in_back_end(MPI_Info info) {
  Hints hints(result_of<int>(back_end.Info_get_nkeys, info));
  for (int i = 0; i < std::ssize(hints); ++i) {
    char key[MPI_MAX_INFO_KEY + 1] = "";
    check(back_end.Info_get_nthkey(info, i, key));
    hints[i] = {key, hint(info, key).value_or("")};
  }
  return hints;
}

Hints::iterator find(MPI_Info info, const char* key) {
  require(key != nullptr && key[0] != '\0' && std::strlen(key) < MPI_MAX_INFO_KEY, MPI_ERR_INFO_KEY);
  return std::find_if(info->hints.begin(), info->hints.end(),
                      [&](const auto& each) { return each.first == key; });
}

// For a call whose first argument is an info: `Body` serves ours.
template <class Body, class... Arguments>
void if_ours(int (*&entry)(MPI_Info, Arguments...), Body /*body*/) {
  wrap(Stage::info_objects, entry, [](auto next, MPI_Info info, Arguments... arguments) {
    is_ours(info) ? Body{}(info, arguments...) : check(next(info, arguments...));
  });
}

void supply_objects() {
  wrap(Stage::info_objects, with_emulation.Info_create,
       [](auto /*next*/, MPI_Info* info) { make_ours({}, info); });
  wrap(Stage::info_objects, with_emulation.Info_free, [](auto next, MPI_Info* info) {
    require_pointers(info);
    std::unique_lock lock(the<Ours>().mutex);
    const bool ours = the<Ours>().all.erase(*info) != 0;
    lock.unlock();
    if (ours) delete *info;
    if (!ours && back_end_is_running()) return check(next(info));
    *info = MPI_INFO_NULL;
  });
  wrap(Stage::info_objects, with_emulation.Info_dup, [](auto /*next*/, MPI_Info info, MPI_Info* copy) {
    make_ours(is_ours(info) ? info->hints : hints_in_back_end(info), copy);
  });
  // The program may go on to put long hints into what these give.
  wrap_each<&Table::Comm_get_info, &Table::File_get_info, &Table::Win_get_info, &Table::Session_get_info>(
      Stage::info_objects, [](auto next, auto object, MPI_Info* info) {
        check(next(object, info));
        const Hints hints = hints_in_back_end(*info);
        back_end.Info_free(info);
        make_ours(hints, info);
      });
  if_ours(with_emulation.Info_set, [](MPI_Info info, const char* key, const char* value) {
    require(value != nullptr && std::strlen(value) < MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE);
    const auto found = find(info, key);
    (found == info->hints.end() ? info->hints.emplace_back(key, "") : *found).second = value;
  });
  if_ours(with_emulation.Info_delete, [](MPI_Info info, const char* key) {
    require(find(info, key) != info->hints.end(), MPI_ERR_INFO_NOKEY);
    info->hints.erase(find(info, key));
  });
  if_ours(with_emulation.Info_get, [](MPI_Info info, const char* key, int length, char* value, int* flag) {
    require(length >= 0 && value != nullptr && flag != nullptr, MPI_ERR_ARG);
    *flag = find(info, key) != info->hints.end() ? 1 : 0;
    if (*flag != 0) value[find(info, key)->second.copy(value, length)] = '\0';
  });
  if_ours(with_emulation.Info_get_valuelen, [](MPI_Info info, const char* key, int* length, int* flag) {
    require_pointers(length, flag);
    *flag = find(info, key) != info->hints.end() ? 1 : 0;
    if (*flag != 0) *length = static_cast<int>(find(info, key)->second.size());
  });
  if_ours(with_emulation.Info_get_nkeys, [](MPI_Info info, int* count) {
    require_pointers(count);
    *count = static_cast<int>(info->hints.size());
  });
  if_ours(with_emulation.Info_get_nthkey, [](MPI_Info info, int n, char* key) {
    require(n >= 0 && n < std::ssize(info->hints) && key != nullptr, MPI_ERR_ARG);
    key[info->hints[n].first.copy(key, MPI_MAX_INFO_KEY - 1)] = '\0';
  });
}

// Stands in for an argument until the end of the call.
class Copies {
 public:
  // MPI may ignore a hint, but what a spawn is told is no mere hint.
  explicit Copies(bool needs_all) : needs_all_(needs_all) {}
  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;
  ~Copies() {
    for (MPI_Info& copy : made_) back_end.Info_free(&copy);
  }

  MPI_Info of(MPI_Info info) {
    if (!is_ours(info)) return info;
    check(back_end.Info_create(&made_.emplace_back(MPI_INFO_NULL)));
    const bool is_open_mpi = surroundings().release.vendor == Vendor::openmpi;
    for (const auto& [key, value] : info->hints) {
      // Open MPI's limits. A longer key is none that it knows.
      if (is_open_mpi && key.size() >= 36) continue;
      if (!is_open_mpi || value.size() < 256) {
        check(back_end.Info_set(made_.back(), key.c_str(), value.c_str()));
      } else if (needs_all_) {
        refuse(("the value of the info key " + key + " is longer than Open MPI's 255 characters.").c_str(),
               MPI_ERR_INFO_VALUE);
      }
    }
    return made_.back();
  }
  template <class Other>
  Other of(Other argument) {
    return argument;
  }

 private:
  bool needs_all_;
  std::vector<MPI_Info> made_;
};

template <Function function, class... Arguments>
requires(std::is_same_v<Arguments, MPI_Info> || ...) void pass_copies(int (*&entry)(Arguments...)) {
  if (std::string_view(mpi_name(function)).starts_with("MPI_Info_")) return;
  wrap(Stage::info_objects, entry, [](auto next, Arguments... arguments) {
    Copies copies(function == Function::Comm_spawn);
    return next(copies.of(arguments)...);
  });
}
template <Function function>
void pass_copies(...) {}

}  // namespace

void make_info(const Hints& hints, MPI_Info* info) {
  check(internal_calls.Info_create(info));
  for (const auto& [key, value] : hints) check(internal_calls.Info_set(*info, key.c_str(), value.c_str()));
}

std::optional<std::string> hint(MPI_Info info, const char* key) {
  int length = 0;
  if (info == MPI_INFO_NULL || result_of<int>(internal_calls.Info_get_valuelen, info, key, &length) == 0)
    return std::nullopt;
  std::string value(length + 2, '\0');
  result_of<int>(internal_calls.Info_get, info, key, length + 1, value.data());
  return value.substr(0, length);
}

void report_memory_kinds() {
  wrap_each<&Table::Comm_get_info, &Table::File_get_info, &Table::Win_get_info, &Table::Session_get_info>(
      Stage::repair, [](auto next, auto object, MPI_Info* info) {
        check(next(object, info));
        if (!hint(*info, memory_kinds.first))
          check(internal_calls.Info_set(*info, memory_kinds.first, memory_kinds.second));
      });
}

void supply_infos() {
  if (!lacks(with_emulation.Info_create_env)) return;
  supply_objects();
#define MPIMUX_FUNCTION(name) pass_copies<Function::name>(with_emulation.name);
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION
  wrap(Stage::info_objects, with_emulation.Comm_spawn_multiple,
       [](auto next, int count, char** commands, char*** arguments, const int* ranks, const MPI_Info* infos,
          int root, MPI_Comm comm, auto... rest) {
         Copies copies(true);
         std::vector<MPI_Info> passed;
         for (int i = 0; infos != nullptr && i < length::at_root(comm, root, count); ++i)
           passed.push_back(copies.of(infos[i]));
         return next(count, commands, arguments, ranks, passed.empty() ? infos : passed.data(), root, comm,
                     rest...);
       });

  define(with_emulation.Info_get_string,
         [](MPI_Info info, const char* key, int* room, char* value, int* flag) {
           require(info != MPI_INFO_NULL, MPI_ERR_INFO);
           require(room != nullptr && flag != nullptr && (*room == 0 || (*room > 0 && value != nullptr)),
                   MPI_ERR_ARG);
           const auto found = hint(info, key);
           *flag = found ? 1 : 0;
           if (found) copy_string(*found, room, value);
         });
  define(with_emulation.Info_create_env, [](int argc, char** argv, MPI_Info* info) {
    Hints hints;
    for (int i = 0; argv != nullptr && i < argc; ++i) {
      if (i < 2) hints.emplace_back(i == 0 ? "command" : "argv", argv[i]);
      if (i >= 2) (hints.back().second += ' ') += argv[i];
    }
    make_ours(hints, info);
  });
}

}  // namespace mpimux::emulate
