/* Says whether calls end in a jump, before and after the step that its argument names. Then it makes calls
 * fail, where the step lets them return. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static const char* step = "";
static const char* ending = "";
static MPI_Op spy = MPI_OP_NULL;

static int is(const char* name) { return strcmp(step, name) == 0; }

/* After a jump, the frame that the program has called is the back end's. */
static void note_ending(void) {
  void* frames[64];
  Dl_info program;
  Dl_info called = {0};
  Dl_info each;
  dladdr(&step, &program);
  for (int i = 1, count = backtrace(frames, 64); i < count; i++) {
    if (!dladdr(frames[i], &each)) continue;
    if (each.dli_fbase == program.dli_fbase) break;
    called = each;
  }
  const char* name = called.dli_fname ? called.dli_fname : "";
  ending = strstr(name, "/libmpimux_") || strstr(name, "/libmpi_abi.") ? "returns" : "jumps";
}

static const char* ending_now(void) {
  int numbers[2] = {0};
  MPI_Reduce_local(numbers, numbers + 1, 1, MPI_INT, spy);
  return ending;
}

static int ignore(void) { return MPI_SUCCESS; }

static void expect(int error_class, int code) {
  int found = -1;
  /* A code of the other family is no code here, or has another class. */
  MPI_Error_class(code, &found);
  found == error_class ? printf(" right") : printf(" %d, not %d", found, error_class);
}

static void take_step(MPI_Win win) {
  void (*const callback)(void) = (void (*)(void))ignore;
  int numbers[2] = {0};
  int keyval = MPI_KEYVAL_INVALID;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Errhandler handler = MPI_ERRORS_RETURN;
  if (is("fatal")) MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  if (is("blocking")) MPI_Allreduce(numbers, numbers + 1, 1, MPI_INT, spy, MPI_COMM_WORLD);
  if (is("nonblocking")) MPI_Iallreduce(numbers, numbers + 1, 1, MPI_INT, spy, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (is("keyval"))
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, (MPI_Type_delete_attr_function*)callback, &keyval, NULL);
  if (is("window")) MPI_Win_set_errhandler(win, handler);
  if (is("world")) MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  if (is("profiling")) PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
#if MPI_VERSION >= 4
  MPI_Session session = MPI_SESSION_NULL;
  if (is("session")) MPI_Session_init(MPI_INFO_NULL, handler, &session);
  if (is("session")) MPI_Session_finalize(&session);
#endif
}

int main(int argc, char** argv) {
  int level = 0;
  int* memory = NULL;
  MPI_Win win = MPI_WIN_NULL;
  if (argc > 1) step = argv[1];
  MPI_Init_thread(&argc, &argv, is("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &level);
  static char line[BUFSIZ]; /* Hydra's MPIs unbuffer the output, and the ranks' pieces would mix. */
  setvbuf(stdout, line, _IOFBF, sizeof line);
  MPI_Op_create((MPI_User_function*)note_ending, 1, &spy);
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
  printf("%s, then", ending_now());
  take_step(win);
  printf(" %s", ending_now());
  if (is("window")) expect(MPI_ERR_DISP, MPI_Put(&level, 1, MPI_INT, 0, -4, 1, MPI_INT, win));
  if (is("world") || is("profiling") || is("initial")) {
    expect(MPI_ERR_ROOT, MPI_Bcast(&level, 1, MPI_INT, 77, MPI_COMM_WORLD));
    expect(MPI_ERR_OP, MPI_Allreduce(&level, memory, 1, MPI_INT, MPI_OP_NULL, MPI_COMM_WORLD));
  }
  printf(".\n");
  MPI_Win_free(&win);
  MPI_Op_free(&spy);
  return MPI_Finalize();
}
