/* Threads race to the first call, and then through handles, callbacks and whatever wrapper is loaded. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { racers = 4, rounds = 3000 };
static pthread_barrier_t line;

static void count_call(void* in, void* inout, MPI_Count* count, MPI_Datatype* type) {
  *(int*)inout += *(int*)in * (int)*count * (*type == MPI_INT);
}

static void* race(void* first) {
  int one = 1, total = 0, flag = 0;
  pthread_barrier_wait(&line);
  MPI_Initialized(&flag);
  pthread_barrier_wait(&line);
  if (first) MPI_Init(NULL, NULL);
  pthread_barrier_wait(&line);
  for (long round = 0; round < rounds; round++) {
    MPI_Op op = MPI_OP_NULL;
    MPI_Comm far = (MPI_Comm)(0x7e0000000000 + (round << 13));
    MPI_Op_create_c(count_call, 1, &op);
    MPI_Reduce_local_c(&one, &total, 1, MPI_INT, op);
    if (MPI_Comm_fromint(MPI_Comm_toint(far)) != far) abort();
  }
  if (total != rounds) abort();
  return NULL;
}

int main(void) {
  pthread_t threads[racers];
  pthread_barrier_init(&line, NULL, racers);
  for (int i = 0; i < racers; i++) pthread_create(threads + i, NULL, race, i == 0 ? &line : NULL);
  for (int i = 0; i < racers; i++) pthread_join(threads[i], NULL);
  puts("raced");
  return MPI_Finalize();
}
