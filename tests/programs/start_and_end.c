/* Starts and ends MPI in the way that its argument names, and prints "ok" if all went well. Built with PLUGIN
 * it is a module for a host that links no MPI, and with HOST it is that host. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) (void)((condition) || (printf("not so: %s\n", #condition), exit(1), 0))

#ifdef HOST
static int call(const char* module, const char* function) {
  return ((int (*)(void))dlsym(dlopen(module, RTLD_NOW), function))();
}
int main(int argc, char** argv) { return argc < 3 || call(argv[1], "begin") || call(argv[2], "end"); }
#else
#include <mpi.h>

int begin(void) { return MPI_Init(NULL, NULL); }
int end(void) {
  EXPECT(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS && MPI_Finalize() == MPI_SUCCESS);
  return puts("ok") < 0;
}
#endif

#if !defined(HOST) && !defined(PLUGIN)
static MPI_Session session = MPI_SESSION_NULL;

static void ignore_error(MPI_Session* in, int* code, ...) { (void)in, (void)code; }
static int open_session(void) { return MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session); }
static void close_session(void) { EXPECT(MPI_Session_finalize(&session) == MPI_SUCCESS); }

static void expect_error(int code, int its_class, const char* part_of_text) {
  char text[MPI_MAX_ERROR_STRING];
  int found = 0;
  EXPECT(MPI_Error_class(code, &found) == MPI_SUCCESS && found == its_class);
  EXPECT(MPI_Error_string(code, text, &found) == MPI_SUCCESS && found > 0 && strstr(text, part_of_text));
}

static void at_any_time(void) {
  int its_class = 0, code = 0;
  MPI_Errhandler handler;
  EXPECT(!MPI_Session_create_errhandler(ignore_error, &handler) && !MPI_Errhandler_free(&handler));
  EXPECT(!MPI_Add_error_class(&its_class) && !MPI_Add_error_code(its_class, &code) &&
         !MPI_Add_error_string(code, "early"));
  for (int stage = 0; stage < 3; stage++) {
    expect_error(MPI_ERR_TAG, MPI_ERR_TAG, "");
    expect_error(code, its_class, "early");
    if (stage < 2) EXPECT((stage == 0 ? begin() : end()) == 0);
  }
}

/* The session's buffer is too small for the world's message, and must not be taken for it. */
static void with_buffers(void) {
  static char of_session[MPI_BSEND_OVERHEAD + 16], of_process[1 << 16], data[1 << 14];
  MPI_Group group;
  MPI_Comm whole, comm;
  void* address = NULL;
  int size = 0;
  EXPECT(!begin() && !open_session() && !MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
  EXPECT(!MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &whole) &&
         !MPI_Comm_dup(whole, &comm));
  EXPECT(!MPI_Session_attach_buffer(session, of_session, sizeof of_session) &&
         !MPI_Buffer_attach(of_process, sizeof of_process));
  EXPECT(!MPI_Comm_rank(comm, &size) && MPI_Bsend(data, sizeof data, MPI_CHAR, size, 0, comm) != MPI_SUCCESS);
  EXPECT(!MPI_Bsend(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_SELF) && !MPI_Session_flush_buffer(session));
  EXPECT(!MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  EXPECT(!MPI_Session_detach_buffer(session, &address, &size) && !MPI_Buffer_detach(&address, &size));
  EXPECT(!MPI_Comm_free(&comm) && !MPI_Comm_free(&whole) && !MPI_Group_free(&group));
  close_session();
  end();
}

int main(int argc, char** argv) {
  const char* const way = argc > 1 ? argv[1] : "plain";
  if (!strcmp(way, "plain")) return begin() || end();
  if (!strcmp(way, "any-time")) at_any_time();
  if (!strcmp(way, "buffers")) with_buffers();
  if (!strcmp(way, "session-until-exit"))
    EXPECT(!atexit(close_session) && !open_session() && !begin() && !end());
  if (!strcmp(way, "sessions-around")) {
    EXPECT(!open_session());
    close_session();
    EXPECT(!begin() && !end() && !open_session());
    close_session();
  }
  if (!strcmp(way, "late-session")) {
    EXPECT(!begin() && !end());
    if (open_session() != MPI_SUCCESS) return puts("refused") < 0;
    close_session();
  }
  return 0;
}
#endif
