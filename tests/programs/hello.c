/* Prints "hello RANK of SIZE on LIBRARY", after doing the awkward thing that its argument names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <fenv.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { racers = 8 };
static const char* mode = "";
static pthread_barrier_t start_line;

static int is(const char* name) { return strcmp(mode, name) == 0; }

static void expect(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "hello: expected %s\n", what);
  _exit(3);
}

static void* race(void* unused) {
  int flag = -1;
  pthread_barrier_wait(&start_line);
  MPI_Initialized(&flag);
  expect(flag == 0, "MPI not to have started");
  return unused;
}

static void race_to_the_first_call(void) {
  pthread_t threads[racers];
  pthread_barrier_init(&start_line, NULL, racers);
  for (int i = 0; i < racers; i++) pthread_create(&threads[i], NULL, race, NULL);
  for (int i = 0; i < racers; i++) pthread_join(threads[i], NULL);
}

static void finish(void) {
  int flag = 0;
  MPI_Finalize();
  MPI_Finalized(&flag);
  expect(flag, "MPI to have finished");
}

__attribute__((constructor)) static void before_main(int argc, char** argv) {
  if (argc > 1) mode = argv[1];
  if (is("constructor")) MPI_Init(NULL, NULL);
}

/* Over UCX's TCP, MPICH 4.0 can hang if one of two ranks enters MPI_Finalize while the other is still in
   an earlier call. */
static void meet_outside_mpi(int rank) {
  const char* const files[] = {"first-is-out", "second-is-out"};
  expect(close(creat(files[rank], 0600)) == 0, "a folder to write in");
  while (unlink(files[1 - rank]) != 0) usleep(1000);
}

int main(int argc, char** argv) {
  static char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  int rank = -1;
  int size = 0;
  /* Mentioning `environ` copies it into the program, which is what breaks RTLD_DEEPBIND. */
  expect(environ != NULL, "an environment");
  if (is("race")) race_to_the_first_call();
  if (is("traps")) feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
  const int traps = fegetexcept();
  if (!is("constructor")) MPI_Init(&argc, &argv);
  expect(fegetexcept() == traps, "floating-point traps to be as they were");
  if (is("fork")) {
    int status = -1;
    const pid_t child = fork();
    if (child == 0) _exit(MPI_Comm_size(MPI_COMM_SELF, &size) == MPI_SUCCESS && size == 1 ? 0 : 1);
    expect(waitpid(child, &status, 0) == child && status == 0, "the child to succeed");
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (is("die") && rank == 1) raise(SIGKILL);
  if (is("hang") && rank == 1) MPI_Recv(&length, 1, MPI_INT, 0, 77, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Get_library_version(library, &length);
  printf("hello %d of %d on %.*s\n", rank, size, (int)strcspn(library, "\n"), library);
  fflush(stdout);
  if (is("meet")) meet_outside_mpi(rank);
  if (is("atexit")) return atexit(finish);
  finish();
  return 0;
}
