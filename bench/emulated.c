/* Times the calls that mpimux emulates on older back ends, on two ranks, with 8 bytes and with 1 MiB. It
 * needs MPI 4.1. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { partitions = 4 };
static int rank, peer, count;
static short *from, *to;
static MPI_Comm comm;
static MPI_Request requests[2];
static MPI_Status statuses[2];
static MPI_Session session;

static void finish(int how_many) { MPI_Waitall(how_many, requests, statuses); }

static void exchange_large_count(void) {
  MPI_Sendrecv_c(from, count, MPI_SHORT, peer, 0, to, count, MPI_SHORT, peer, 0, comm, statuses);
}

static void alltoallv_large_count(void) {
  const MPI_Count counts[] = {count, count};
  const MPI_Aint places[] = {0, count};
  MPI_Alltoallv_c(from, counts, places, MPI_SHORT, to, counts, places, MPI_SHORT, comm);
}

static void allreduce_large_count(void) { MPI_Allreduce_c(from, to, count, MPI_SHORT, MPI_MAX, comm); }

static void isendrecv(void) {
  MPI_Isendrecv(from, count, MPI_SHORT, peer, 0, to, count, MPI_SHORT, peer, 0, comm, requests);
  finish(1);
}

static void isendrecv_replace(void) {
  MPI_Isendrecv_replace(to, count, MPI_SHORT, peer, 0, peer, 0, comm, requests);
  finish(1);
}

static void buffered_send(void) {
  MPI_Bsend(from, count, MPI_SHORT, peer, 0, comm);
  MPI_Recv(to, count, MPI_SHORT, peer, 0, comm, statuses);
}

static void persistent_allreduce(void) {
  MPI_Start(requests);
  finish(1);
}

static void partitioned(void) {
  MPI_Startall(2, requests);
  for (int i = 0; i < partitions; i++) MPI_Pready(i, requests[0]);
  finish(2);
}

static void status_of_all(void) {
  MPI_Irecv(to, count, MPI_SHORT, peer, 0, comm, requests);
  MPI_Isend(from, count, MPI_SHORT, peer, 0, comm, requests + 1);
  for (int done = 0; !done;) MPI_Request_get_status_all(2, requests, &done, statuses);
  finish(2);
}

static void session_communicator(void) {
  MPI_Group group;
  MPI_Comm made;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "bench", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
  MPI_Comm_free(&made);
  MPI_Group_free(&group);
}

/* Prints the best of many short trials, in nanoseconds. */
static void report(const char* name, void (*pattern)(void), int rounds) {
  double best = 1e9;
  for (int trial = 0; trial < 15; trial++) {
    const double start = MPI_Wtime();
    for (int round = 0; round < rounds; round++) pattern();
    const double took = MPI_Wtime() - start;
    if (took < best) best = took;
  }
  if (rank == 0) printf("%s/%d %.0f\n", name, 2 * count, 1e9 * best / rounds);
}
#define REPORT(pattern) report(#pattern, pattern, count < 100 ? 1000 : 10)

static void report_transfers(void) {
  REPORT(exchange_large_count);
  REPORT(alltoallv_large_count);
  REPORT(allreduce_large_count);
  REPORT(isendrecv);
  REPORT(isendrecv_replace);
  REPORT(buffered_send);
  REPORT(status_of_all);
  MPI_Allreduce_init(from, to, count, MPI_SHORT, MPI_MAX, comm, MPI_INFO_NULL, requests);
  REPORT(persistent_allreduce);
  MPI_Request_free(requests);
  MPI_Psend_init(from, partitions, count / partitions, MPI_SHORT, peer, 0, comm, MPI_INFO_NULL, requests);
  MPI_Precv_init(to, partitions, count / partitions, MPI_SHORT, peer, 0, comm, MPI_INFO_NULL, requests + 1);
  REPORT(partitioned);
  for (int i = 0; i < 2; i++) MPI_Request_free(requests + i);
}

int main(void) {
  enum { most = 1 << 19, room = 16 << 20 };
  MPI_Init(NULL, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_rank(comm, &rank);
  peer = 1 - rank;
  from = calloc((size_t)2 * most, sizeof *from);
  to = calloc((size_t)2 * most, sizeof *to);
  MPI_Buffer_attach(malloc(room), room);
  count = partitions;
  report_transfers();
  count = most;
  report_transfers();
  count = 0;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  report("session_communicator", session_communicator, 20);
  MPI_Session_finalize(&session);
  MPI_Comm_free(&comm);
  return MPI_Finalize();
}
