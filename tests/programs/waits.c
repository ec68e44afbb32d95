/* Plants waits of a quarter of a second. In each scene rank 1 is late, and the function's name tells where.
 */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static int rank, value;

/* A receive that is posted before this cannot be late. */
static void make_rank_one_late(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) usleep(250000);
}

static void send_late(void) {
  make_rank_one_late();
  if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
}

static void blocking_receive(void) {
  send_late();
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void synchronous_send(void) {
  make_rank_one_late();
  if (rank == 0) MPI_Ssend(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nonblocking_receive(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &request);
  send_late();
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}

static void persistent_send(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ssend_init(&value, 1, MPI_INT, 1, 3, MPI_COMM_WORLD, &request);
  make_rank_one_late();
  if (rank == 0) MPI_Start(&request);
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

static void probing_receive(void) {
  MPI_Message message;
  send_late();
  if (rank == 0) MPI_Mprobe(1, 1, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void polling_receive(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &request);
  send_late();
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void blocking_collective(void) {
  make_rank_one_late();
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void nonblocking_collective(void) {
  MPI_Request request;
  make_rank_one_late();
  MPI_Ibcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The send is buffered, so nobody waits. */
static void eager_send(void) {
  make_rank_one_late();
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 4, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

/* With an argument, each rank R computes for R + 1 times as many milliseconds instead. */
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) {
    usleep(1000 * (rank + 1) * strtoul(argv[1], NULL, 10));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
  }
  blocking_receive();
  synchronous_send();
  nonblocking_receive();
  persistent_send();
  probing_receive();
  polling_receive();
  blocking_collective();
  nonblocking_collective();
  eager_send();
  return MPI_Finalize();
}
