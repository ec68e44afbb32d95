// Sessions, with the process sets mpi://WORLD and mpi://SELF.
#include <strings.h>

#include <map>

#include "emulate/infos.hpp"
#include "emulate/lifetime.hpp"

// The program's handle points at this.
struct MPI_ABI_Session {
  MPI_Comm comm;  // of this process alone; it holds the error handler
};

namespace mpimux::emulate {
namespace {

constexpr std::array set_names{"mpi://WORLD", "mpi://SELF"};
constexpr std::pair<int, const char*> thread_levels[] = {{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
                                                         {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
                                                         {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
                                                         {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}};

// The program's functions, by the communicator handler that stands for each.
struct Handlers {
  std::mutex mutex;
  std::map<MPI_Errhandler, MPI_Session_errhandler_function*> functions;
};

void ignore_error(MPI_Comm* /*comm*/, int* /*code*/, ...) {}

MPI_Comm comm_of(MPI_Session session) {
  require(session != MPI_SESSION_NULL && session != nullptr, MPI_ERR_SESSION);
  return session->comm;
}

void call_handler(MPI_Session session, int code) {
  auto* handler = result_of<MPI_Errhandler>(own.Comm_get_errhandler, comm_of(session));
  std::unique_lock lock(the<Handlers>().mutex);
  MPI_Session_errhandler_function* function = the<Handlers>().functions[handler];
  lock.unlock();
  own.Errhandler_free(&handler);
  if (function != nullptr) return function(&session, &code);
  check(own.Comm_call_errhandler(session->comm, code));
}

void require_in(MPI_Session session, bool holds, int error_class = MPI_ERR_ARG) {
  comm_of(session);
  if (!holds) throw Failed{(call_handler(session, error_class), error_class)};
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
  ensure_started(wanted);
  *session = new MPI_ABI_Session{result_of<MPI_Comm>(own.Comm_split, MPI_COMM_SELF, 0, 0)};
  count_sessions(+1);
  check(own.Comm_set_errhandler((*session)->comm,
                                handler == MPI_ERRHANDLER_NULL ? MPI_ERRORS_ARE_FATAL : handler));
}

void supply_sets() {
  define(self.Session_get_num_psets, [](MPI_Session session, MPI_Info, int* count) {
    require_in(session, count != nullptr);
    *count = set_names.size();
  });
  define(self.Session_get_nth_pset, [](MPI_Session session, MPI_Info, int n, int* room, char* name) {
    require_in(session, n >= 0 && n < std::ssize(set_names) && room != nullptr &&
                            (*room == 0 || (*room > 0 && name != nullptr)));
    copy_string(set_names[n], room, name);
  });
  define(self.Session_get_pset_info, [](MPI_Session session, const char* set, MPI_Info* info) {
    make_info({{"mpi_size", std::to_string(result_of<int>(own.Comm_size, members_of(session, set)))}}, info);
  });
  define(self.Group_from_session_pset, [](MPI_Session session, const char* set, MPI_Group* group) {
    return own.Comm_group(members_of(session, set), group);
  });
}

}  // namespace

void supply_sessions() {
  if (!lacks(self.Session_init)) return;
  share_lifetime();
  supply_sets();
  define(self.Session_init, [](auto... arguments) { begin(arguments...); });
  define(self.Session_finalize, [](MPI_Session* session) {
    require_pointers(session);
    MPI_Comm comm = comm_of(*session);
    check(own.Comm_free(&comm));
    delete std::exchange(*session, MPI_SESSION_NULL);
    count_sessions(-1);
  });
  define(self.Session_get_info, [](MPI_Session session, MPI_Info* info) {
    require_in(session, info != nullptr);
    for (const auto& [level, name] : thread_levels) {
      if (level == result_of<int>(own.Query_thread))
        make_info({{"thread_level", name}, {"mpi_memory_alloc_kinds", "mpi,system"}}, info);
    }
  });
  define(self.Session_create_errhandler,
         [](MPI_Session_errhandler_function* function, MPI_Errhandler* handler) {
           require_pointers(function, handler);
           ensure_started();
           check(own.Comm_create_errhandler(ignore_error, handler));
           const std::lock_guard lock(the<Handlers>().mutex);
           the<Handlers>().functions[*handler] = function;
         });
  define(self.Session_set_errhandler, [](MPI_Session session, MPI_Errhandler handler) {
    return own.Comm_set_errhandler(comm_of(session), handler);
  });
  define(self.Session_get_errhandler, [](MPI_Session session, MPI_Errhandler* handler) {
    return own.Comm_get_errhandler(comm_of(session), handler);
  });
  define(self.Session_call_errhandler, [](MPI_Session session, int code) { call_handler(session, code); });
}

}  // namespace mpimux::emulate
