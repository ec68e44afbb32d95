/* What a simulated rank has to have for itself, and how it may end. The first argument chooses a scene. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int rank, size;
#ifdef THREAD_LOCAL
static _Thread_local int own = 7;
#else
static int own = 7;
#endif

#define REQUIRE(condition) require(condition, #condition)
static void require(int holds, const char* condition) {
  if (!holds) fprintf(stderr, "rank %d: %s\n", rank, condition);
  if (!holds) MPI_Abort(MPI_COMM_WORLD, 1);
}

static void let_others_run(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void say_goodbye(void) { printf("goodbye from %d\n", own - 7); }

static void keep_state(int argc, char** argv) {
  char letters[8] = "";
  char words[] = "one two";
  own += rank;
  atexit(say_goodbye);
  srand(rank);              /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
  const int first = rand(); /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
  srand(rank);              /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
  const char* word = strtok(words, " ");
  for (int letter = 0, count = 0; (letter = getopt(argc, argv, "abc:")) != -1;
       letters[count++] = (char)letter) {
    let_others_run();
    REQUIRE(letter != 'c' || strcmp(optarg, "value") == 0);
  }
  REQUIRE(strcmp(letters, "abc") == 0 && optind == argc - 1 && strcmp(argv[optind], "state") == 0);
  REQUIRE(own == 7 + rank);
  REQUIRE(rand() == first); /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
  REQUIRE(strtok(NULL, " ") == word + 4);

  char folder[32];
  char path[4096];
  snprintf(folder, sizeof folder, "rank-%d", (int)getpid());
  REQUIRE(mkdir(folder, 0700) == 0 && chdir(folder) == 0);
  let_others_run();
  REQUIRE(strstr(getcwd(path, sizeof path), folder) != NULL);
  MPI_Finalize();
  exit(rank == 1 ? 5 : 0);
}

static void sleep_for_an_hour(void) {
  const time_t date = time(NULL);
  const double start = MPI_Wtime();
  sleep(3600);
  printf("%.0f %ld\n", MPI_Wtime() - start, (long)(time(NULL) - date));
}

static void exchange(void) {
  static double sent[1 << 15];
  static double received[1 << 15];
  for (int count = 1; count <= 1 << 15; count *= 8) {
    MPI_Sendrecv(sent, count, MPI_DOUBLE, (rank + 1) % size, 0, received, count, MPI_DOUBLE,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(received, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Allreduce(sent, received, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%.9f\n", MPI_Wtime());
}

#if MPI_VERSION >= 4
static void use_newer_collectives(void) {
  long sum = 0;
  const long mine = rank;
  MPI_Request request;
  MPI_Reduce_init(&mine, &sum, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int round = 0; round < 2; round++) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(rank != 0 || sum == (long)size * (size - 1) / 2);
  }
  MPI_Request_free(&request);
  MPI_Bcast_c(&sum, 1, MPI_LONG, 0, MPI_COMM_WORLD);
  REQUIRE(sum == (long)size * (size - 1) / 2);
}
#endif

enum { area = 600 };

static void print_digest(const char* name, MPI_Datatype type, const unsigned char* bytes) {
  MPI_Aint bounds[4];
  unsigned digest = 0;
  MPI_Type_get_extent(type, bounds, bounds + 1);
  MPI_Type_get_true_extent(type, bounds + 2, bounds + 3);
  for (int i = 0; i < size * area; i++) digest = digest * 31 + bytes[i];
  if (rank == 1)
    printf("%s %ld %ld %ld %ld %u\n", name, (long)bounds[0], (long)bounds[1], (long)bounds[2],
           (long)bounds[3], digest);
}

static void move_with(MPI_Datatype type) {
  enum { origin = 100 };
  unsigned char* from = malloc((size_t)size * area);
  unsigned char* to = calloc(size, area);
  MPI_Request requests[2];
  for (int i = 0; i < size * area; i++) from[i] = (unsigned char)(i * 7 + rank);
  MPI_Type_commit(&type);
  MPI_Send_init(from + origin, 3, type, (rank + 1) % size, 0, MPI_COMM_WORLD, requests);
  MPI_Recv_init(to + origin, 3, type, (rank + size - 1) % size, 0, MPI_COMM_WORLD, requests + 1);
  for (int i = 0; i < area; i++) from[i]++;
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, (MPI_Status[2]){0});
  print_digest("message", type, to);
  memset(to, 0, (size_t)size * area);
  MPI_Alltoall(from + origin, 2, type, to + origin, 2, type, MPI_COMM_WORLD);
  print_digest("alltoall", type, to);
  MPI_Allgather(from + origin, 1, type, to + origin, 1, type, MPI_COMM_WORLD);
  print_digest("allgather", type, to);
  MPI_Gather(from + origin, 2, type, to + origin, 2, type, 1, MPI_COMM_WORLD);
  print_digest("gather", type, to);
  MPI_Scatter(from + origin, 2, type, to + origin, 2, type, 2, MPI_COMM_WORLD);
  print_digest("scatter", type, to);
  MPI_Bcast(rank == 0 ? from + origin : to + origin, 3, type, 0, MPI_COMM_WORLD);
  print_digest("bcast", type, to);
  for (int i = 0; i < 2; i++) MPI_Request_free(requests + i);
  free(from);
  free(to);
}

/* Gaps, padding, bounds other than 0, and blocks out of order. */
static void use_datatypes(void) {
  MPI_Datatype types[8];
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, types);
  MPI_Type_indexed(2, (int[]){1, 2}, (int[]){5, 1}, MPI_INT, types + 1);
  MPI_Type_vector(2, 2, 3, types[0], types + 2);
  MPI_Type_create_resized(MPI_INT, -4, 12, types + 3);
  MPI_Type_contiguous(2, types[3], types + 4);
  MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_FORTRAN, MPI_SHORT,
                           types + 5);
  MPI_Type_create_hvector(2, 1, -32, types[1], types + 6);
  MPI_Type_dup(types[1], types + 7);
  for (int i = 0; i < 8; i++) move_with(types[i]);
  for (int i = 0; i < 8; i++) MPI_Type_free(types + i);
}

static void append_digit(void* in, void* inout, int* count,
                         MPI_Datatype* type) { /* NOLINT(readability-non-const-parameter) */
  (void)type;
  for (int i = 0; i < *count; i++) {
    long shift = 10;
    while (shift <= ((long*)inout)[i]) shift *= 10;
    ((long*)inout)[i] += ((long*)in)[i] * shift;
  }
}

static long given[8], result[8];

/* Prints the last call's result, and readies the next's buffers. */
static void show(const char* name, MPI_Request* request) {
  if (request != NULL) MPI_Wait(request, MPI_STATUS_IGNORE);
  if (rank == 2) printf("%s %ld\n", name, result[0]);
  for (int i = 0; i < 8; i++) given[i] = result[i] = 1 + (rank + i) % 9;
}

static void reduce(void) {
  const int ones[] = {1, 1, 1, 1, 1, 1, 1, 1};
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Request request;
  MPI_Op in_order;
  MPI_Op_create(append_digit, 0, &in_order);
  show("start", NULL);
  for (int way = 0; way < 4; way++) {
    const void* from = way % 2 == 0 ? given : MPI_IN_PLACE;
    MPI_Op op = way < 2 ? MPI_SUM : in_order;
    show("reduce", (MPI_Reduce(rank == 2 ? from : given, result, 1, MPI_LONG, op, 2, world), NULL));
    show("allreduce", (MPI_Allreduce(from, result, 1, MPI_LONG, op, world), NULL));
    show("reduce_scatter", (MPI_Reduce_scatter(from, result, ones, MPI_LONG, op, world), NULL));
    show("reduce_scatter_block", (MPI_Reduce_scatter_block(from, result, 1, MPI_LONG, op, world), NULL));
    if (op == in_order) continue;
    show("scan", (MPI_Scan(from, result, 1, MPI_LONG, op, world), NULL));
    show("exscan", (MPI_Exscan(from, result, 1, MPI_LONG, op, world), NULL));
    show("ireduce",
         (MPI_Ireduce(rank == 2 ? from : given, result, 1, MPI_LONG, op, 2, world, &request), &request));
    show("iallreduce", (MPI_Iallreduce(from, result, 1, MPI_LONG, op, world, &request), &request));
    show("iscan", (MPI_Iscan(from, result, 1, MPI_LONG, op, world, &request), &request));
    show("iexscan", (MPI_Iexscan(from, result, 1, MPI_LONG, op, world, &request), &request));
    show("ireduce_scatter",
         (MPI_Ireduce_scatter(from, result, ones, MPI_LONG, op, world, &request), &request));
    show("ialltoall", (MPI_Ialltoall(from, 1, MPI_LONG, result, 1, MPI_LONG, world, &request), &request));
    show("iallgather", (MPI_Iallgather(from, 1, MPI_LONG, result, 1, MPI_LONG, world, &request), &request));
  }
}

static void* call_from_thread(void* unused) {
  let_others_run();
  return unused;
}

static void wait_for_ever(void) {
  MPI_Recv(&own, 1, MPI_INT, (rank + 1) % size, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  pthread_t thread;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (strcmp(scene, "state") == 0) keep_state(argc, argv);
  if (strcmp(scene, "sleep") == 0) sleep_for_an_hour();
  if (strcmp(scene, "exchange") == 0) exchange();
#if MPI_VERSION >= 4
  if (strcmp(scene, "newer") == 0) use_newer_collectives();
#endif
  if (strcmp(scene, "datatypes") == 0) use_datatypes();
  if (strcmp(scene, "reductions") == 0) reduce();
  if (strcmp(scene, "deadlock") == 0) wait_for_ever();
  if (strcmp(scene, "abort") == 0 && rank == 1) MPI_Abort(MPI_COMM_WORLD, 3);
  if (strcmp(scene, "exit") == 0 && rank == 1) exit(4);
  if (strcmp(scene, "thread") == 0 && pthread_create(&thread, NULL, call_from_thread, NULL) == 0)
    pthread_join(thread, NULL);
  let_others_run();
  return MPI_Finalize();
}
