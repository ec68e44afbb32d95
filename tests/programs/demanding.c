/* Legal things that are hard on a tracer. The argument chooses a scene, for two ranks. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank;

static void require(int holds) {
  if (!holds) MPI_Abort(MPI_COMM_WORLD, 1);
}

static void poll_in_vain(void) {
  MPI_Request request;
  int flag = 0;
  int sent = 0;
  int received = 0;
  MPI_Irecv(&received, 1, MPI_INT, 0, 1, MPI_COMM_SELF, &request);
  for (int i = 0; i < 200000; i++) {
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 2, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
  }
  MPI_Send(&sent, 1, MPI_INT, 0, 1, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Some megabytes of events. Ranks that share a core would take minutes to exchange as many messages. */
static void flood(void) {
  double sent[3] = {0};
  double received[3];
  for (int i = 0; i < 50000; i++) {
    MPI_Request request;
    MPI_Irecv(received, 3, MPI_DOUBLE, rank, 1, MPI_COMM_WORLD, &request);
    MPI_Send(sent, 3, MPI_DOUBLE, rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void* kill_later(void* unused) {
  sleep(2);
  raise(SIGKILL);
  return unused;
}

static void hang(void) {
  pthread_t killer;
  MPI_Request requests[7];
  int received[7];
  MPI_Barrier(MPI_COMM_WORLD);
  pthread_create(&killer, NULL, kill_later, NULL);
  for (int i = 0; i < 7; i++)
    MPI_Irecv(&received[i], 1, MPI_INT, 1 - rank, 70 + i, MPI_COMM_WORLD, &requests[i]);
  MPI_Waitall(7, requests, MPI_STATUSES_IGNORE);
}

enum { thread_count = 200 };
static pthread_barrier_t all_have_called;

static void* call_once(void* unused) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  pthread_barrier_wait(&all_have_called);
  const int descriptor = open("/dev/null", O_RDONLY);
  require(descriptor >= 0);
  close(descriptor);
  return unused;
}

/* The limit leaves room for one descriptor of each thread, and a few more. */
static void use_many_threads(void) {
  pthread_t threads[thread_count];
  const int first_free = open("/dev/null", O_RDONLY);
  const struct rlimit limit = {first_free + thread_count + 40, first_free + thread_count + 40};
  require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  pthread_barrier_init(&all_have_called, NULL, thread_count + 1);
  for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, call_once, NULL);
  pthread_barrier_wait(&all_have_called);
  for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < thread_count; i++) require(open("/dev/null", O_RDONLY) >= 0);
}

static void fork_a_child(void) {
  int status = -1;
  const pid_t child = fork();
  for (int i = 0; i < (child == 0 ? 50000 : 10); i++) MPI_Wtime();
  if (child == 0) _exit(0);
  require(waitpid(child, &status, 0) == child && status == 0);
}

static int delete_slowly(MPI_Comm comm, int keyval, void* value, void* state) {
  (void)comm, (void)keyval, (void)value, (void)state;
  if (rank == 1) usleep(200000);
  return MPI_Barrier(MPI_COMM_WORLD);
}

static void call_from_a_callback(void) {
  int keyval = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_slowly, &keyval, NULL);
  MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, NULL);
  MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval);
}

static int is_first_rank(void) {
  const char* number = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
  return number != NULL && strcmp(number, "0") == 0;
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  MPI_Session session = MPI_SESSION_NULL;
  int provided = 0;
  if (strstr(scene, "session") && is_first_rank())
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Init_thread(&argc, &argv, strstr(scene, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  require(sum == 2);
  if (strstr(scene, "poll")) poll_in_vain();
  if (strstr(scene, "flood")) flood();
  if (strstr(scene, "threads")) use_many_threads();
  if (strstr(scene, "fork")) fork_a_child();
  if (strstr(scene, "callback")) call_from_a_callback();
  if (strstr(scene, "hang")) hang();
  if (session != MPI_SESSION_NULL) MPI_Session_finalize(&session);
  return MPI_Finalize();
}
