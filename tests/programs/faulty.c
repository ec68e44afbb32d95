/* Programs for the wrapper `check`, on two ranks unless a scene says otherwise. The first argument chooses
 * one. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE

static int rank, other, numbers[64], more[64];
static MPI_Request requests[4];
static MPI_Status statuses[4];

static void send_one(int tag) { MPI_Send(numbers, 1, MPI_INT, other, tag, WORLD); }
static void receive_one(int source, int tag) { MPI_Recv(more, 1, MPI_INT, source, tag, WORLD, NO_STATUS); }

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second) {
  MPI_Datatype made;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &made);
  MPI_Type_commit(&made);
  return made;
}

static MPI_Win window(void) {
  static _Alignas(16) int exposed[8];
  MPI_Win win;
  MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  return win;
}

static void both_receive(void) { receive_one(other, 3); }
static void both_receive_from_any(void) { receive_one(MPI_ANY_SOURCE, 3); }
static void wrong_tag(void) { rank == 0 ? send_one(1) : receive_one(other, 2); }

static void both_wait_for_any(void) {
  for (int i = 0; i < 2; i++) MPI_Irecv(more + i, 1, MPI_INT, other, i, WORLD, requests + i);
  MPI_Waitany(2, requests, numbers, NO_STATUS);
}

static void both_send(void) {
  for (int round = 0; round < 5; round++) {
    send_one(0);
    receive_one(other, 0);
  }
}

static void both_wait_for_sends(void) {
  for (int i = 0; i < 2; i++) MPI_Isend(numbers + i, 1, MPI_INT, other, i, WORLD, requests + i);
  for (int i = 0; i < 2; i++) MPI_Wait(requests + i, NO_STATUS);
  for (int i = 0; i < 2; i++) receive_one(other, i);
}

static void broadcast_before_send(void) {
  if (rank == 1) receive_one(0, 0);
  MPI_Bcast(numbers, 1, MPI_INT, 0, WORLD);
  if (rank == 0) send_one(0);
}

static void other_collective(void) {
  MPI_Comm copy;
  MPI_Comm_split(WORLD, 0, -rank, &copy);
  rank == 0 ? MPI_Barrier(copy) : MPI_Bcast(numbers, 1, MPI_INT, 0, copy);
}

static void other_root(void) { MPI_Bcast(numbers, 1, MPI_INT, rank, WORLD); }
static void other_operator(void) {
  MPI_Allreduce(numbers, more, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, WORLD);
}

static void other_counts(void) {
  const int places[] = {0, 8};
  MPI_Alltoallv(numbers, (int[]){1, 2}, places, MPI_INT, more, (int[]){1 + rank, 3 - rank}, places, MPI_INT,
                WORLD);
}

static void other_structure(void) {
  MPI_Datatype type = pair_of(MPI_DOUBLE, rank == 0 ? MPI_INT : MPI_FLOAT);
  rank == 0 ? MPI_Send(numbers, 2, type, 1, 0, WORLD)
            : MPI_Recv(more, 2, type, MPI_ANY_SOURCE, 0, WORLD, NO_STATUS);
  MPI_Type_free(&type);
}

static void other_type_after_probe(void) {
  MPI_Message message;
  if (rank == 0) send_one(0);
  if (rank == 0) return;
  MPI_Mprobe(0, 0, WORLD, &message, NO_STATUS);
  MPI_Mrecv(more, 1, MPI_FLOAT, &message, NO_STATUS);
}

static void too_long(void) {
  rank == 0 ? (void)MPI_Send(numbers, 2, MPI_INT, 1, 0, WORLD) : receive_one(0, 0);
}

static void never_received(void) {
  if (rank == 0) send_one(7);
}

static void large_tag(void) { rank == 0 ? send_one(40000) : receive_one(0, MPI_ANY_TAG); }
static void no_such_rank(void) { receive_one(2, 0); }
static void sum_of_bytes(void) { MPI_Allreduce(numbers, more, 1, MPI_BYTE, MPI_SUM, WORLD); }

static void freed_datatype(void) {
  MPI_Datatype type = pair_of(MPI_INT, MPI_INT);
  MPI_Datatype copy = type;
  MPI_Type_free(&type);
  MPI_Bcast(numbers, 1, copy, 0, WORLD);
}

static void uncommitted_datatype(void) {
  MPI_Datatype type;
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Bcast(numbers, 1, type, 0, WORLD);
}

static void group_for_communicator(void) {
  MPI_Group group;
  MPI_Comm_group(WORLD, &group);
  MPI_Barrier((MPI_Comm)group);
}

static void lost_request(void) {
  for (int i = 0; i < 2; i++) MPI_Irecv(more + i, 1, MPI_INT, other, i, WORLD, requests);
  for (int i = 0; i < 2; i++) send_one(i);
  MPI_Wait(requests, NO_STATUS);
}

static void overlapping_receives(void) {
  for (int i = 0; i < 2; i++) MPI_Irecv(more + i, 2, MPI_INT, other, i, WORLD, requests + i);
  for (int i = 0; i < 2; i++) send_one(i);
  MPI_Waitall(2, requests, statuses);
}

static void changed_buffer(void) {
  MPI_Isend(numbers, 64, MPI_INT, other, 0, WORLD, requests);
  numbers[63]++;
  MPI_Recv(more, 64, MPI_INT, other, 0, WORLD, NO_STATUS);
  MPI_Wait(requests, NO_STATUS);
}

static void leak(void) {
  MPI_Comm copy;
  for (int i = 0; i < 3; i++) MPI_Comm_dup(WORLD, &copy);
}

static void put_without_epoch(void) { MPI_Put(numbers, 1, MPI_INT, other, 0, 1, MPI_INT, window()); }

static void put_in_fences(int target, int place) {
  MPI_Win win = window();
  MPI_Win_fence(0, win);
  MPI_Put(numbers, 2, MPI_INT, target, place, 2, MPI_INT, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
}
static void put_beyond_window(void) { put_in_fences(other, 7); }
static void puts_in_fences(void) { put_in_fences(0, rank); }

static void puts_under_shared_locks(void) {
  MPI_Win win = window();
  MPI_Win_lock_all(0, win);
  MPI_Put(numbers, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

static void* ask_rank(void* unused) {
  MPI_Comm_rank(WORLD, &rank);
  return unused;
}

static void in_thread(void* (*work)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
}
static void second_thread(void) { in_thread(ask_rank); }
static void no_finalize(void) { exit(0); }

/* On three ranks. Rank 2 comes late, so that this run passes. */
static void race(void) {
  if (rank == 2) usleep(30000);
  other = 0;
  if (rank != 0) send_one(0);
  if (rank != 0) return;
  MPI_Irecv(more, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, requests);
  MPI_Irecv(more + 1, 1, MPI_INT, 2, 0, WORLD, requests + 1);
  MPI_Waitall(2, requests, statuses);
}

/* The scenes from here on are correct. */
static void computes_for_long(void) {
  if (rank == 0) sleep(2);
  rank == 0 ? send_one(0) : receive_one(MPI_ANY_SOURCE, 0);
}

static void* send_late(void* unused) {
  sleep(1);
  send_one(0);
  return unused;
}

static void threads_send_late(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, send_late, NULL);
  receive_one(other, 0);
  pthread_join(thread, NULL);
}

/* It would only go on polling on an MPI that buffers nothing. */
static void serve_by_polling(void) {
  int is_there[2] = {0, 0};
  for (int tag = 0; rank == 0 && tag < 2; tag++) send_one(tag);
  for (int tag = 1; rank == 1 && !(is_there[0] && is_there[1]); tag = 1 - tag) {
    if (is_there[tag]) continue;
    if (tag == 1) usleep(50000);
    MPI_Iprobe(0, tag, WORLD, is_there + tag, NO_STATUS);
    if (is_there[tag]) receive_one(0, tag);
  }
}

static void mix_datatypes(void) {
  MPI_Datatype pair = pair_of(MPI_INT, MPI_INT);
  MPI_Datatype mixed = pair_of(MPI_DOUBLE, MPI_INT);
  MPI_Bcast(numbers, rank == 0 ? 2 : 4, rank == 0 ? pair : MPI_INT, 0, WORLD);
  MPI_Bcast(numbers, 2, rank == 0 ? mixed : MPI_DOUBLE_INT, 0, WORLD);
  MPI_Sendrecv(numbers, 1, MPI_DOUBLE, other, 0, more, 3, mixed, other, 0, WORLD, NO_STATUS);
  MPI_Gather(rank == 0 ? MPI_IN_PLACE : numbers, 1, MPI_INT, rank == 0 ? more : NULL, 1,
             rank == 0 ? MPI_INT : MPI_DATATYPE_NULL, 0, WORLD);
  MPI_Type_free(&pair);
  MPI_Type_free(&mixed);
}

static void reuse_requests(void) {
  MPI_Irecv(more + 8, 1, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, requests + 3);
  MPI_Recv_init(more, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, requests + 2);
  for (int round = 0; round < 3; round++) {
    MPI_Start(requests + 2);
    for (int i = 0; i < 2; i++) MPI_Isend(numbers + i, 1, MPI_INT, other, i, WORLD, requests + i);
    /* Both sends may have the same request. */
    MPI_Wait(requests + 1, NO_STATUS);
    numbers[1]++;
    MPI_Recv(more + 1, 1, MPI_INT, other, 0, WORLD, NO_STATUS);
    MPI_Waitall(3, requests, statuses);
  }
  MPI_Request_free(requests + 2);
  MPI_Cancel(requests + 3);
  MPI_Wait(requests + 3, NO_STATUS);
}

static void synchronise_windows(void) {
  MPI_Win win = window();
  MPI_Group all;
  MPI_Comm_group(WORLD, &all);
  MPI_Win_post(all, 0, win);
  MPI_Win_start(all, 0, win);
  MPI_Accumulate(numbers, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
  MPI_Win_complete(win);
  MPI_Win_wait(win);
  MPI_Barrier(WORLD);
  MPI_Win_lock_all(0, win);
  if (rank == 1) receive_one(0, 0);
  for (int i = 0; i < 2; i++) {
    MPI_Put(numbers, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    numbers[0]++;
  }
  if (rank == 0) send_one(0);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Group_free(&all);
}

static void join_groups(void) {
  MPI_Comm between;
  MPI_Comm merged;
  MPI_Errhandler handler;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 5, &between);
  MPI_Sendrecv(numbers, 1, MPI_INT, 0, 0, more, 1, MPI_INT, MPI_ANY_SOURCE, 0, between, NO_STATUS);
  MPI_Bcast(numbers, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, between);
  MPI_Intercomm_merge(between, other, &merged);
  MPI_Scan(numbers, more, 1, MPI_INT, MPI_SUM, merged);
  MPI_Comm_get_errhandler(WORLD, &handler);
  if (handler != MPI_ERRORS_ARE_FATAL) MPI_Abort(WORLD, 1);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&between);
}

static int talk_at_the_end(MPI_Comm comm, int keyval, void* value, void* state) {
  (void)comm, (void)keyval, (void)value, (void)state;
  return MPI_Barrier(WORLD);
}

static void correct(void) {
  int keyval = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, talk_at_the_end, &keyval, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
  serve_by_polling();
  mix_datatypes();
  reuse_requests();
  synchronise_windows();
  join_groups();
}

#define SCENE(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*play)(void);
} scenes[] = {SCENE(both_receive),
              SCENE(both_receive_from_any),
              SCENE(wrong_tag),
              SCENE(both_wait_for_any),
              SCENE(both_send),
              SCENE(both_wait_for_sends),
              SCENE(broadcast_before_send),
              SCENE(other_collective),
              SCENE(other_root),
              SCENE(other_operator),
              SCENE(other_counts),
              SCENE(other_structure),
              SCENE(other_type_after_probe),
              SCENE(too_long),
              SCENE(never_received),
              SCENE(large_tag),
              SCENE(no_such_rank),
              SCENE(sum_of_bytes),
              SCENE(freed_datatype),
              SCENE(uncommitted_datatype),
              SCENE(group_for_communicator),
              SCENE(lost_request),
              SCENE(overlapping_receives),
              SCENE(changed_buffer),
              SCENE(leak),
              SCENE(put_without_epoch),
              SCENE(put_beyond_window),
              SCENE(puts_in_fences),
              SCENE(puts_under_shared_locks),
              SCENE(second_thread),
              SCENE(no_finalize),
              SCENE(race),
              SCENE(computes_for_long),
              SCENE(threads_send_late),
              SCENE(correct)};

int main(int argc, char** argv) {
  MPI_Init_thread(&argc, &argv,
                  strncmp(argv[1], "threads", 7) == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &rank);
  MPI_Comm_rank(WORLD, &rank);
  other = 1 - rank;
  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
    if (strcmp(argv[1], scenes[i].name) == 0) scenes[i].play();
  }
  MPI_Finalize();
  puts("finished");
  return 0;
}
