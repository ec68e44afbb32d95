/* Takes each argument as one legal step of an MPI program, and prints what every step found. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { room = 4096, slots = 4 };
static MPI_Comm comms[slots];
static MPI_Datatype types[slots];
static int sent[room], got[room];

static void print_status(MPI_Status* status, MPI_Datatype type) {
  int count = 0, elements = 0;
  MPI_Get_count(status, type, &count);
  MPI_Get_elements(status, type, &elements);
  printf(" %d %d %d %d", status->MPI_SOURCE == MPI_PROC_NULL ? -9 : status->MPI_SOURCE,
         status->MPI_TAG == MPI_ANY_TAG ? -9 : status->MPI_TAG, count, elements);
}

static void exchange(MPI_Comm comm, MPI_Datatype type, int count, int choice) {
  int rank = 0, size = 0, index = 0;
  MPI_Request requests[3] = {MPI_REQUEST_NULL};
  MPI_Status statuses[3];
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  const int peer = size - 1 - rank;
  MPI_Irecv(got, count + 1, type, choice & 1 ? MPI_ANY_SOURCE : peer, choice & 2 ? MPI_ANY_TAG : count, comm,
            requests + 1);
  (choice & 4 ? MPI_Issend : MPI_Isend)(sent, count, type, peer, count, comm, requests + 2);
  if (choice & 8) MPI_Waitany(2, requests, &index, statuses);
  MPI_Waitall(3, requests, statuses);
  if (!(choice & 8)) print_status(statuses + 1, type);
  MPI_Recv(got, 1, type, MPI_PROC_NULL, 0, comm, statuses);
  print_status(statuses, type);
  printf(" %d %d", index, requests[1] == MPI_REQUEST_NULL);
}

static void step(int action, int slot, int count, int choice) {
  const MPI_Op operators[] = {MPI_SUM, MPI_MAX, MPI_MIN, MPI_BXOR, MPI_BAND, MPI_LOR};
  MPI_Comm comm = comms[slot], made;
  MPI_Datatype* type = types + choice % slots;
  int answer = 0;
  MPI_Comm_rank(comm, &answer);
  if (action == 0) {
    MPI_Comm_split(MPI_COMM_WORLD, choice & 1 ? answer : 0, choice & 2 ? -answer : 0, &made);
    MPI_Comm_compare(made, comm, &answer);
    printf(" %d %d", answer == MPI_CONGRUENT, answer == MPI_SIMILAR);
    MPI_Comm_free(comms + slot);
    comms[slot] = made;
  } else if (action == 1) {
    MPI_Type_free(type);
    MPI_Type_vector(count + 1, slot + 1, slot + 2, choice & 4 ? MPI_INT : MPI_SHORT, type);
    MPI_Type_commit(type);
  } else if (action == 2) {
    MPI_Allreduce(choice & 1 ? MPI_IN_PLACE : sent, got, count, MPI_UNSIGNED, operators[choice % 6], comm);
  } else if (action == 3) {
    MPI_Allgather(sent, count, *type, got, count, *type, comm);
  } else if (action == 4) {
    MPI_Error_class(MPI_Send(sent, choice & 1 ? -1 : 1, MPI_INT, 99, 0, comm), &answer);
    printf(" %d %d", answer == MPI_ERR_COUNT, answer == MPI_ERR_RANK);
  } else {
    exchange(comm, *type, count, choice);
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0 && !freopen("/dev/null", "w", stdout)) return 1;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int i = 0; i < room; i++) sent[i] = 7 * i + rank;
  for (int slot = 0; slot < slots; slot++) {
    MPI_Comm_dup(MPI_COMM_WORLD, comms + slot);
    MPI_Type_dup(MPI_INT, types + slot);
  }
  for (int i = 1; i < argc; i++) {
    const int code = (int)strtol(argv[i], NULL, 10);
    unsigned sum = 0;
    step(code % 8, code / 8 % slots, code / 32 % 8, code / 256);
    for (int at = 0; at < room; at++) sum = 31 * sum + got[at];
    printf(" %u\n", sum);
  }
  for (int slot = 0; slot < slots; slot++) MPI_Type_free(types + slot);
  return MPI_Finalize();
}
