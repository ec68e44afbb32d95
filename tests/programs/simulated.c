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

static int copy_attribute(MPI_Comm comm, int keyval, void* state, void* value, void* copy, int* flag) {
  (void)comm, (void)keyval, (void)state;
  *(void**)copy = value;
  *flag = ++*(int*)value;
  return MPI_SUCCESS;
}

static void keep_attribute_and_name(void) {
  static int copies;
  char names[2][MPI_MAX_OBJECT_NAME];
  int number = 0;
  MPI_Comm copy;
  MPI_Comm_create_keyval(copy_attribute, MPI_COMM_NULL_DELETE_FN, &number, NULL);
  MPI_Comm_set_attr(MPI_COMM_WORLD, number, &copies);
  snprintf(names[0], sizeof names[0], "world of %d", rank);
  MPI_Comm_set_name(MPI_COMM_WORLD, names[0]);
  let_others_run();
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  let_others_run();
  MPI_Comm_get_name(MPI_COMM_WORLD, names[1], &number);
  REQUIRE(copies == 1 && strcmp(names[0], names[1]) == 0);
}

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

  keep_attribute_and_name();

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

static void move_through_window(MPI_Datatype type, unsigned char* from, unsigned char* to) {
  enum { origin = 100 };
  MPI_Win win;
  MPI_Win_create(to, (MPI_Aint)size * area, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_fence(0, win);
  MPI_Put(from + origin, 2, type, (rank + 1) % size, origin + 16, 2, type, win);
  MPI_Win_fence(0, win);
  print_digest("put", type, to);
  MPI_Win_fence(0, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Win_lock(MPI_LOCK_SHARED, (rank + 1) % size, 0, win);
  MPI_Get(from + origin, 3, type, (rank + 1) % size, origin, 3, type, win);
  MPI_Win_unlock((rank + 1) % size, win);
  print_digest("get", type, from);
  MPI_Win_free(&win);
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
  move_through_window(type, from, to);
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

/* For a datatype of the second and the fourth of five numbers. */
static void add_with_gaps(void* in, void* inout, int* count,
                          MPI_Datatype* type) { /* NOLINT(readability-non-const-parameter) */
  (void)type;
  for (int i = 0; i < 5 * *count; i++) {
    if (i % 5 % 2 == 1) ((int*)inout)[i] += ((int*)in)[i];
  }
}

static int parts[area], sums[area];

static void show_sums(const char* name, MPI_Datatype type) {
  print_digest(name, type, (unsigned char*)sums);
  for (int i = 0; i < area; i++) parts[i] = sums[i] = 1 + rank * 7 + i;
}

static void reduce_with_gaps(void) {
  const int counts[] = {2, 1, 3};
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Datatype inner;
  MPI_Datatype type;
  MPI_Op op;
  MPI_Win win;
  MPI_Type_indexed(2, (int[]){1, 1}, (int[]){1, 3}, MPI_INT, &inner);
  MPI_Type_create_resized(inner, 0, 5 * sizeof(int), &type);
  MPI_Type_commit(&type);
  show_sums("start", type);
  for (int way = 0; way < 4; way++) {
    const void* from = way % 2 == 0 ? parts : MPI_IN_PLACE;
    MPI_Op_create(add_with_gaps, way < 2, &op);
    show_sums("reduce", (MPI_Reduce(rank == 1 ? from : parts, sums, 4, type, op, 1, world), type));
    show_sums("allreduce", (MPI_Allreduce(from, sums, 4, type, op, world), type));
    show_sums("reduce_scatter", (MPI_Reduce_scatter(parts, sums, counts, type, op, world), type));
    show_sums("reduce_scatter_block", (MPI_Reduce_scatter_block(parts, sums, 2, type, op, world), type));
    show_sums("reduce_local", (MPI_Reduce_local(parts, sums, 3, type, op), type));
    MPI_Op_free(&op);
  }
  MPI_Win_create(sums, sizeof sums, sizeof(int), MPI_INFO_NULL, world, &win);
  MPI_Win_fence(0, win);
  MPI_Accumulate(parts, 3, type, 1, 0, 3, type, MPI_SUM, win);
  MPI_Accumulate(parts, 4, MPI_INT, 1, 20, 2, type, MPI_SUM, win);
  MPI_Accumulate(parts, 2, type, 1, 40, 4, MPI_INT, MPI_SUM, win);
  MPI_Win_fence(0, win);
  show_sums("accumulate", type);
  MPI_Win_free(&win);
}

/* A receive can be cancelled until a message has matched it. */
static void cancel_receives(void) {
  static char message[1 << 20];
  MPI_Request request;
  MPI_Status status;
  int is_cancelled = 0;
  MPI_Irecv(message, 1, MPI_CHAR, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &is_cancelled);
  REQUIRE(is_cancelled);
  let_others_run();
  if (rank == 0) {
    message[0] = 'm';
    MPI_Send(message, sizeof message, MPI_CHAR, 1, 1, MPI_COMM_WORLD);
    return;
  }
  MPI_Probe(0, 1, MPI_COMM_WORLD, &status);
  MPI_Irecv(message, sizeof message, MPI_CHAR, 0, 1, MPI_COMM_WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &is_cancelled);
  REQUIRE(!is_cancelled && message[0] == 'm');
}

static void scatter_too_much(void) {
  const int count = 1 << 28;
  double* numbers = calloc((size_t)size * count, sizeof(double));
  MPI_Scatter(numbers, count, MPI_DOUBLE, rank == 0 ? MPI_IN_PLACE : numbers, count, MPI_DOUBLE, 0,
              MPI_COMM_WORLD);
  free(numbers);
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
  if (strcmp(scene, "gaps") == 0) reduce_with_gaps();
  if (strcmp(scene, "cancel") == 0) cancel_receives();
  if (strcmp(scene, "huge") == 0) scatter_too_much();
  if (strcmp(scene, "deadlock") == 0) wait_for_ever();
  if (strcmp(scene, "abort") == 0 && rank == 1) MPI_Abort(MPI_COMM_WORLD, 3);
  if (strcmp(scene, "exit") == 0 && rank == 1) exit(4);
  if (strcmp(scene, "thread") == 0 && pthread_create(&thread, NULL, call_from_thread, NULL) == 0)
    pthread_join(thread, NULL);
  let_others_run();
  return MPI_Finalize();
}
