/* Times two ranks. With the argument "huge" it times one large message instead; with "threads", calls from
 * several threads; with "start", only a rank's start. Any mpicc builds it. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int rank;
static char* data;

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void there_and_back(int bytes) {
  for (int sender = 0; sender < 2; sender++) {
    if (rank == sender) MPI_Send(data, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
    if (rank != sender) MPI_Recv(data, bytes, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

static void stream(int bytes) {
  MPI_Request requests[64];
  MPI_Status* volatile ignored = MPI_STATUSES_IGNORE; /* which GCC takes for too short an array in MPICH */
  for (int i = 0; i < 64; i++) {
    if (rank == 0) MPI_Isend(data + 64 * i, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, requests + i);
    if (rank == 1) MPI_Irecv(data + 64 * i, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, requests + i);
  }
  MPI_Waitall(64, requests, ignored);
  there_and_back(0);
}

/* Prints the best of many short trials, in nanoseconds for each message. */
static void report(const char* name, void (*pattern)(int), int bytes, int rounds, int messages) {
  double best = 1e9;
  for (int trial = 0; trial < 30; trial++) {
    const double start = seconds();
    for (int round = 0; round < rounds; round++) pattern(bytes);
    const double took = seconds() - start;
    if (took < best) best = took;
  }
  if (rank == 0) printf("%s %.2f\n", name, 1e9 * best / rounds / messages);
}

static void huge_message(const char* name, long bytes) {
  memset(data, 1, bytes);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = seconds();
#if MPI_VERSION >= 4
  if (rank == 0) MPI_Send_c(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv_c(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#else
  if (rank == 0) MPI_Send(data, (int)bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(data, (int)bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
  if (rank == 1) printf("%s %.2f\n", name, (double)bytes / (seconds() - start) / 1e9);
}

static void* ask_often(void* unused) {
  int size = 0;
  for (int i = 0; i < 10000000; i++) MPI_Type_size(MPI_DOUBLE, &size);
  return unused;
}

static void in_threads(int count) {
  pthread_t threads[2];
  const double start = seconds();
  for (int i = 0; i < count; i++) pthread_create(threads + i, NULL, ask_often, NULL);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  printf("type_size_in_%d_threads %.2f\n", count, (seconds() - start) * 100);
}

static void private_memory(void) {
  char line[200];
  long kib = 0;
  FILE* totals = fopen("/proc/self/smaps_rollup", "r");
  while (fgets(line, sizeof line, totals)) {
    if (strncmp(line, "Anonymous:", 10) == 0) kib = strtol(line + 10, NULL, 10);
  }
  fclose(totals);
  printf("private_KiB %ld\n", kib);
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "start") == 0) {
    MPI_Initialized(&rank);
    private_memory();
    return 0;
  }
  MPI_Init_thread(NULL, NULL, strcmp(mode, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &rank);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  data = calloc(argc > 2 ? strtol(argv[2], NULL, 10) << 30 : 1 << 20, 1);
  if (strcmp(mode, "huge") == 0) {
    huge_message("GB/s", strtol(argv[2], NULL, 10) << 30);
  } else if (strcmp(mode, "threads") == 0) {
    in_threads(1);
    in_threads(2);
  } else {
    report("latency_8B", there_and_back, 8, 5000, 2);
    report("stream_8B", stream, 8, 200, 64);
    report("message_1MiB", there_and_back, 1 << 20, 10, 2);
  }
  return MPI_Finalize();
}
