// Starts and ends the analysis.
#include "wrappers/check/lifecycle.hpp"

#include <cstring>

#include "common/own_datatypes.hpp"
#include "wrappers/check/analysis/server.hpp"
#include "wrappers/check/arguments.hpp"
#include "wrappers/check/collectives.hpp"
#include "wrappers/check/connections.hpp"
#include "wrappers/check/requests.hpp"
#include "wrappers/check/suppressions.hpp"
#include "wrappers/run.hpp"

const char* const mpimux::record::Run::kind = "check";

namespace mpimux::check {
namespace {

using record::run;

int threads_before_start = 0;
const Site* started_at = nullptr;
Call* finalising = nullptr;
std::thread* analysis_thread = nullptr;
MPI_Errhandler before_fatal = MPI_ERRHANDLER_NULL;

// The cause may lie in what the analysis has yet to hear, and the MPI is about to end the job.
bool settle() {
  send_repeats();
  return the_log.tell(Type::settle) && the_log.wait_for_answer();
}

void handle_fatal_error(MPI_Comm* comm, int* code, ...) {  // NOLINT(cert-dcl50-cpp): MPI's signature
  const Call* call = Thread::own().call;
  if (!settle() && call != nullptr) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    internal_calls.Error_string(*code, text.data(), &length);
    complain(Kind::fatal, call->site,
             words("the MPI reports: ", std::string_view(text.data(), std::strcspn(text.data(), "\n"))));
  }
  internal_calls.Comm_set_errhandler(*comm, MPI_ERRORS_ARE_FATAL);
  internal_calls.Comm_call_errhandler(*comm, *code);
}

void stand_in_for_fatal_handler() {
  MPI_Errhandler present = MPI_ERRHANDLER_NULL;
  internal_calls.Comm_create_errhandler(handle_fatal_error, &before_fatal);
  internal_calls.Comm_get_errhandler(MPI_COMM_WORLD, &present);
  if (present == MPI_ERRORS_ARE_FATAL) internal_calls.Comm_set_errhandler(MPI_COMM_WORLD, before_fatal);
  internal_calls.Errhandler_free(&present);
}

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, whose functions may communicate. This one was
// set first, and so comes last. Until the barrier, the MPI goes on serving the other ranks.
int meet_at_the_end(MPI_Comm /*comm*/, int /*keyval*/, void* /*value*/, void* /*state*/) {
  if (finalising == nullptr || run().is_forked()) return MPI_SUCCESS;
  Call& call = *finalising;
  Thread::has_sessions() ? static_cast<void>(the_log.tell(Type::outlives_world)) : report_open_requests();
  call.context = Call::world;
  collective(call);
  call.operation().start(call, true);
  call.take_operation()->discard(nullptr);
  internal_calls.Barrier(run().comm);
  internal_calls.Comm_free(&run().comm);
  internal_calls.Errhandler_free(&before_fatal);
  return MPI_SUCCESS;
}

void check_exit(int status, void* /*unused*/) {
  if (Call::world == nullptr || run().is_forked()) return publish_counts();
  const bool has_cause = settle();
  if (status != 0) return;
  if (!has_cause) complain(Kind::start_and_end, *started_at, "a rank ends without MPI_Finalize.");
  // Hydra takes the status of the first rank that ends.
  std::exit(EXIT_FAILURE);
}

[[gnu::constructor]] void load() {
  run();
  read_suppressions();
  on_own_datatype = [](MPI_Datatype type) {
    forget_object(type);
    Thread::own().expects_stand_in = true;
  };
  pthread_atfork(nullptr, nullptr, [] { the_log.abandon(); });
}

// A handler that is added this late runs after all others, any of which may call MPI_Finalize.
[[gnu::destructor]] void unload() { on_exit(check_exit, nullptr); }

}  // namespace

void initialises() { threads_before_start = count_threads(); }

void initialised(Call& call) {
  started_at = &call.site;
  run().begin(nullptr);
  const int threads_of_mpi = count_threads() - threads_before_start;
  const Connections connections = connect_ranks(run().comm, run().rank, run().size);
  if (run().rank == 0)
    analysis_thread =
        new std::thread(record::thread_without_signals([=] { analysis::serve(connections.of_ranks); }));
  the_log.open(connections.own, threads_of_mpi + (run().rank == 0 ? 1 : 0));

  Call::world = new Context(MPI_COMM_WORLD);
  Call::world->follow(0);
  Call::self = new Context(MPI_COMM_SELF);
  Call::self->follow(mixed(1, run().rank));
  int level = MPI_THREAD_MULTIPLE;
  internal_calls.Query_thread(&level);
  Thread::set_level(level);
  const int* bound = nullptr;
  int is_set = 0;
  internal_calls.Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &is_set);
  if (is_set != 0) highest_tag = *bound;

  stand_in_for_fatal_handler();
  int keyval = MPI_KEYVAL_INVALID;
  internal_calls.Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet_at_the_end, &keyval, nullptr);
  internal_calls.Comm_set_attr(MPI_COMM_SELF, keyval, nullptr);
  internal_calls.Comm_free_keyval(&keyval);
}

void opened_session(const MPI_Session* session) {
  Thread::allow_for_session();
  run().begin(session);
}

void finalises(Call& call) {
  if (Call::world == nullptr)
    return call.reject(Kind::start_and_end, "MPI_Finalize is called without MPI_Init, or twice.");
  Thread::check_is_main(call.site);
  finalising = &call;
}

void finalised() {
  finalising = nullptr;
  Call::world = nullptr;
  if (run().is_forked()) return;
  // A session's objects outlive the world.
  if (!Thread::has_sessions()) report_leaks();
  send_repeats();
  the_log.close(analysis_thread != nullptr);
  if (analysis_thread != nullptr) analysis_thread->join();
}

void aborts() { settle(); }

void sets_handler(Call& call, MPI_Comm comm, MPI_Errhandler& handler) {
  call.uses(comm, "comm");
  call.uses(handler, "errhandler");
  // That of MPI_COMM_SELF also decides where errors without an object go.
  if (handler == MPI_ERRORS_ARE_FATAL && before_fatal != MPI_ERRHANDLER_NULL && comm != MPI_COMM_SELF)
    handler = before_fatal;
}

void got_handler(MPI_Errhandler* handler) {
  if (*handler != before_fatal) return;
  note_freed(*handler, sort_of<MPI_Errhandler>, Thread::own().call->site);
  internal_calls.Errhandler_free(handler);
  *handler = MPI_ERRORS_ARE_FATAL;
}

}  // namespace mpimux::check
