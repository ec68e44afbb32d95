// Sessions, with the process sets mpi://WORLD and mpi://SELF.
#include <strings.h>

#include <set>

#include "emulate/errors/aborting.hpp"
#include "emulate/objects/infos.hpp"
#include "emulate/sessions/shared_start.hpp"

// The program's handles point at these. A handler works before the back end has started, so it is ours too.
struct MPI_ABI_Errhandler {
  MPI_Session_errhandler_function* function;
  int references;
};
struct MPI_ABI_Session {
  MPI_Errhandler handler;
};

namespace mpimux::emulate {
namespace {

constexpr std::array set_names{"mpi://WORLD", "mpi://SELF"};
constexpr std::pair<int, const char*> thread_levels[] = {{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
                                                         {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
                                                         {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
                                                         {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}};

struct Handlers {
  std::mutex mutex;
  std::set<MPI_Errhandler> ours;
};

bool is_predefined(MPI_Errhandler handler) {
  return handler == MPI_ERRORS_RETURN || handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_ABORT;
}

// False if it is not one of ours.
bool count_reference(MPI_Errhandler handler, int change) {
  const std::lock_guard lock(the<Handlers>().mutex);
  if (!the<Handlers>().ours.contains(handler)) return false;
  if ((handler->references += change) == 0) delete the<Handlers>().ours.extract(handler).value();
  return true;
}

void call_handler(MPI_Errhandler handler, MPI_Session session, int code) {
  if (handler == MPI_ERRORS_RETURN) return;
  if (!is_predefined(handler)) return handler->function(&session, &code);
  abort_with(handler, code, MPI_COMM_WORLD);
}

MPI_Errhandler& handler_of(MPI_Session session) {
  require(session != MPI_SESSION_NULL && session != nullptr, MPI_ERR_SESSION);
  return session->handler;
}

void require_in(MPI_Session session, bool holds, int error_class = MPI_ERR_ARG) {
  MPI_Errhandler handler = handler_of(session);
  if (holds) return;
  call_handler(handler, session, error_class);
  throw Failed{error_class};
}

MPI_Comm members_of(MPI_Session session, const char* set) {
  const auto is = [&](const char* name) { return set != nullptr && strcasecmp(set, name) == 0; };
  require_in(session, is(set_names[0]) || is(set_names[1]));
  return is(set_names[0]) ? MPI_COMM_WORLD : MPI_COMM_SELF;
}

void begin(MPI_Info info, MPI_Errhandler handler, MPI_Session* session) {
  require_pointers(session);
  int wanted = MPI_THREAD_MULTIPLE;
  for (const auto& [level, name] : thread_levels) {
    if (hint(info, "thread_level") == name) wanted = level;
  }
  if (handler == MPI_ERRHANDLER_NULL) handler = MPI_ERRORS_ARE_FATAL;
  require(is_predefined(handler) || count_reference(handler, 0), MPI_ERR_ERRHANDLER);
  if (!begin_session(wanted)) {
    explain(
        "this back end cannot start again after MPI_Finalize. Call MPI_Session_init for the first time "
        "before that.");
    call_handler(handler, MPI_SESSION_NULL, MPI_ERR_UNSUPPORTED_OPERATION);
    throw Failed{MPI_ERR_UNSUPPORTED_OPERATION};
  }
  count_reference(handler, +1);
  *session = new MPI_ABI_Session{handler};
}

// A group of its own, so that its handle tells which session it comes from.
void make_group(MPI_Session session, const char* set, MPI_Group* group) {
  auto* whole = result_of<MPI_Group>(back_end.Comm_group, members_of(session, set));
  int all[1][3] = {{0, result_of<int>(back_end.Group_size, whole) - 1, 1}};
  const int code = back_end.Group_range_incl(whole, 1, all, group);
  back_end.Group_free(&whole);
  check(code);
}

void supply_handlers() {
  define(with_emulation.Session_create_errhandler,
         [](MPI_Session_errhandler_function* function, MPI_Errhandler* handler) {
           require_pointers(function, handler);
           const std::lock_guard lock(the<Handlers>().mutex);
           the<Handlers>().ours.insert(*handler = new MPI_ABI_Errhandler{function, 1});
         });
  define(with_emulation.Session_set_errhandler, [](MPI_Session session, MPI_Errhandler handler) {
    require_in(session, is_predefined(handler) || count_reference(handler, +1), MPI_ERR_ERRHANDLER);
    count_reference(std::exchange(session->handler, handler), -1);
  });
  define(with_emulation.Session_get_errhandler, [](MPI_Session session, MPI_Errhandler* handler) {
    require_in(session, handler != nullptr);
    count_reference(*handler = session->handler, +1);
  });
  define(with_emulation.Session_call_errhandler,
         [](MPI_Session session, int code) { call_handler(handler_of(session), session, code); });
  // Open MPI counts the references to a predefined handler too, and has not counted those that a session gave
  // out.
  wrap(Stage::emulation, with_emulation.Errhandler_free, [](auto next, MPI_Errhandler* handler) {
    if (handler == nullptr || !(is_predefined(*handler) || count_reference(*handler, -1)))
      return check(next(handler));
    *handler = MPI_ERRHANDLER_NULL;
  });
}

void supply_sets() {
  define(with_emulation.Session_get_num_psets, [](MPI_Session session, MPI_Info, int* count) {
    require_in(session, count != nullptr);
    *count = set_names.size();
  });
  define(with_emulation.Session_get_nth_pset,
         [](MPI_Session session, MPI_Info, int n, int* room, char* name) {
           require_in(session, n >= 0 && n < std::ssize(set_names) && room != nullptr &&
                                   (*room == 0 || (*room > 0 && name != nullptr)));
           copy_string(set_names[n], room, name);
         });
  define(with_emulation.Session_get_pset_info, [](MPI_Session session, const char* set, MPI_Info* info) {
    make_info(
        {{"mpi_size", std::to_string(result_of<int>(internal_calls.Comm_size, members_of(session, set)))}},
        info);
  });
  define(with_emulation.Group_from_session_pset, [](auto... arguments) { make_group(arguments...); });
}

}  // namespace

void supply_sessions() {
  if (!lacks(with_emulation.Session_init)) return;
  share_start_and_end();
  supply_handlers();
  supply_sets();
  define(with_emulation.Session_init, [](auto... arguments) { begin(arguments...); });
  define(with_emulation.Session_finalize, [](MPI_Session* session) {
    require_pointers(session);
    count_reference(handler_of(*session), -1);
    delete std::exchange(*session, MPI_SESSION_NULL);
    end_session();
  });
  define(with_emulation.Session_get_info, [](MPI_Session session, MPI_Info* info) {
    require_in(session, info != nullptr);
    for (const auto& [level, name] : thread_levels) {
      if (level == result_of<int>(internal_calls.Query_thread))
        make_info({{"thread_level", name}, memory_kinds}, info);
    }
  });
}

}  // namespace mpimux::emulate
