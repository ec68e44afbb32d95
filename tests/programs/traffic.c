/* Traffic of known size on two ranks, for the profile and the trace. The argument chooses a scene. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { thread_count = 4, rounds = 500 };
static int rank, other;
static char in[4096], out[4096];

/* Ranks run backwards in this communicator, so its peers are not world ranks. */
static void exchange_backwards(void) {
  MPI_Comm backwards;
  MPI_Request requests[2];
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
  MPI_Comm_set_name(backwards, "</script><b id=x>\"\t\\\xff");
  for (int i = 0; i < 3; i++) {
    MPI_Irecv(in, 100, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, backwards, &requests[0]);
    MPI_Isend(out, 10, MPI_DOUBLE, rank, 40 + i, backwards, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Comm_free(&backwards);
}

static void known_traffic(void) {
  MPI_Datatype triple;
  MPI_Request requests[2];
  MPI_Message message;
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  for (int i = 0; i < 5; i++) {
    if (rank == 0) MPI_Send(out, 10, triple, 1, 7, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(in, 1000, MPI_INT, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Send(out, 10, triple, MPI_PROC_NULL, 7, MPI_COMM_WORLD);
  exchange_backwards();

  MPI_Send_init(out, 16, MPI_CHAR, other, 8, MPI_COMM_WORLD, &requests[0]);
  MPI_Recv_init(in, 16, MPI_CHAR, other, 8, MPI_COMM_WORLD, &requests[1]);
  for (int i = 0; i < 4; i++) {
    MPI_Pcontrol(i != 2);
    MPI_Startall(2, requests);
    for (int n = 0, which = 0; n < 2; n++) MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);

  if (rank == 1) MPI_Ssend(out, 9, MPI_CHAR, 0, 9, MPI_COMM_WORLD);
  if (rank == 0) MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Mrecv(in, 99, MPI_CHAR, &message, MPI_STATUS_IGNORE);

  const int counts[2] = {1, 2};
  const int places[2] = {0, 1};
  MPI_Allreduce(out, in, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Gatherv(rank == 0 ? MPI_IN_PLACE : out, 2, rank == 0 ? MPI_DATATYPE_NULL : MPI_INT, in, counts, places,
              MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Alltoall(out, 1, triple, in, 1, triple, MPI_COMM_WORLD);

  MPI_Win win;
  void* base = NULL;
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  MPI_Win_fence(0, win);
  MPI_Put(out, 2, MPI_DOUBLE, other, 0, 2, MPI_DOUBLE, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  MPI_Type_free(&triple);
}

static void* talk_to_self(void* comm) {
  int sent = 0;
  int received = 0;
  for (int i = 0; i < rounds; i++) {
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, 0, i, *(MPI_Comm*)comm, &requests[0]);
    MPI_Isend(&sent, 1, MPI_INT, 0, i, *(MPI_Comm*)comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  return NULL;
}

static void threaded_traffic(void) {
  pthread_t threads[thread_count];
  MPI_Comm comms[thread_count];
  for (int i = 0; i < thread_count; i++) MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
  for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, talk_to_self, &comms[i]);
  for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
}

static void* kill_soon(void* unused) {
  usleep(300000);
  raise(SIGKILL);
  return unused;
}

static void wait_for_ever(void) {
  pthread_t killer;
  MPI_Request request;
  MPI_Barrier(MPI_COMM_WORLD);
  pthread_create(&killer, NULL, kill_soon, NULL);
  if (rank == 0) MPI_Recv(in, 1, MPI_INT, 1, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(in, 1, MPI_INT, 0, 6, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  int provided = 0;
  MPI_Initialized(&provided);
  if (strcmp(scene, "before") == 0) MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
  MPI_Init_thread(&argc, &argv, strcmp(scene, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  other = 1 - rank;
  if (strcmp(scene, "threads") == 0) threaded_traffic();
  if (strcmp(scene, "known") == 0) known_traffic();
  for (int i = 0; strstr(scene, "long") && i < 100000; i++) MPI_Wtime();
  if (strstr(scene, "deadlock")) wait_for_ever();
  if (strcmp(scene, "abort") == 0 || strcmp(scene, "crash") == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && strcmp(scene, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 3);
    if (rank == 0) raise(SIGSEGV);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  const int code = MPI_Finalize();
  for (int i = 0; strcmp(scene, "after") == 0 && i < 100000; i++) MPI_Finalized(&provided);
  return code;
}
