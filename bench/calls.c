/* Patterns from every family of calls, on one rank. Any mpicc builds it, with measure.c. Its argument names
 * other surroundings than the usual ones. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void measure(const char* name, void (*pattern)(void), int rounds);
#define PATTERN(name) static void name(void)
#define MEASURE(name) measure(#name, name, 100)

enum { most = 100000 };
static const int one = 1, zero = 0;
static double from[64], to[64];
static int answer, length, keyval;
static void* volatile kept;
static void* value;
static const char* surroundings = "";
static MPI_Comm world, comm, ring;
static MPI_Datatype element;
static MPI_Op sum;
static MPI_Win win;
static MPI_File file;
static MPI_Datatype types[most];
static MPI_Request requests[most];
static MPI_Status status, statuses[most], *wanted;

PATTERN(comm_rank) { MPI_Comm_rank(world, &answer); }
PATTERN(type_size) { MPI_Type_size(element, &answer); }
PATTERN(get_count) { MPI_Get_count(&status, element, &answer); }
PATTERN(allreduce) { MPI_Allreduce(from, to, 1, MPI_DOUBLE, MPI_SUM, world); }
PATTERN(user_op) { MPI_Reduce_local(from, to, 1, MPI_DOUBLE, sum); }
PATTERN(alltoallv) { MPI_Alltoallv(from, &one, &zero, MPI_DOUBLE, to, &one, &zero, MPI_DOUBLE, comm); }
PATTERN(alltoallw) { MPI_Alltoallw(from, &one, &zero, types, to, &one, &zero, types, comm); }
PATTERN(neighbor_alltoall) { MPI_Neighbor_alltoall(from, 1, MPI_DOUBLE, to, 1, MPI_DOUBLE, ring); }
PATTERN(iprobe) { MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &answer, MPI_STATUS_IGNORE); }
PATTERN(get_attr) { MPI_Comm_get_attr(comm, keyval, &value, &answer); }
PATTERN(get_tag_ub) { MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &answer); }
PATTERN(set_attr) { MPI_Comm_set_attr(comm, keyval, from); }
PATTERN(wtime) { to[0] = MPI_Wtime(); }
PATTERN(sendrecv) { MPI_Sendrecv(from, 1, MPI_DOUBLE, 0, 5, to, 1, MPI_DOUBLE, 0, 5, comm, &status); }
PATTERN(file_write) { MPI_File_write_at(file, 0, from, 1, MPI_DOUBLE, &status); }
PATTERN(testany) { MPI_Testany(length, requests, &keyval, &answer, MPI_STATUS_IGNORE); }
PATTERN(last_type_size) { MPI_Type_size(types[length - 1], &answer); }

PATTERN(message) {
  MPI_Irecv(to, 1, element, MPI_ANY_SOURCE, 1, comm, requests);
  MPI_Send(from, 1, element, 0, 1, comm);
  MPI_Wait(requests, &status);
}

PATTERN(matched_probe) {
  MPI_Message found;
  MPI_Isend(from, 1, element, 0, 1, comm, requests);
  MPI_Mprobe(0, 1, comm, &found, &status);
  MPI_Mrecv(to, 1, MPI_DOUBLE, &found, MPI_STATUS_IGNORE);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

PATTERN(window) {
  for (int i = 0; i < length; i++) MPI_Irecv(to + i % 64, 1, element, 0, 2, comm, requests + i);
  for (int i = 0; i < length; i++) MPI_Isend(from, 1, element, 0, 2, comm, requests + length + i);
  MPI_Waitall(2 * length, requests, wanted);
}

PATTERN(start_wait) {
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, wanted);
}

PATTERN(ialltoallw) {
  MPI_Ialltoallw(from, &one, &zero, types, to, &one, &zero, types, comm, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

PATTERN(put_flush) {
  MPI_Put(from, 1, element, 0, 0, 1, element, win);
  MPI_Win_flush(0, win);
}

PATTERN(make_type) {
  MPI_Datatype made;
  MPI_Type_contiguous(2, MPI_DOUBLE, &made);
  MPI_Type_free(&made);
}

PATTERN(make_struct) {
  static const int lengths[] = {1, 1, 1};
  static const MPI_Aint places[] = {0, 8, 16};
  const MPI_Datatype parts[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE};
  MPI_Datatype made;
  MPI_Type_create_struct(3, lengths, places, parts, &made);
  MPI_Type_free(&made);
}

PATTERN(waitsome) {
  int indices[2];
  MPI_Startall(2, requests);
  MPI_Waitsome(2, requests, &answer, indices, statuses);
}

PATTERN(cart_get) {
  int size, periodic, place;
  MPI_Cart_get(ring, 1, &size, &periodic, &place);
}

PATTERN(names) {
  char name[MPI_MAX_OBJECT_NAME];
  MPI_Comm_set_name(ring, "ring");
  MPI_Comm_get_name(ring, name, &answer);
}

PATTERN(comm_dup) {
  MPI_Comm made;
  MPI_Comm_dup(comm, &made);
  MPI_Comm_free(&made);
}

#if MPI_VERSION >= 4
PATTERN(allreduce_c) { MPI_Allreduce_c(from, to, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }
#endif

static void add_first(void* in, void* inout, int* count, MPI_Datatype* type) {
  if (*count > 0 && *type == MPI_DOUBLE) *(double*)inout += *(double*)in;
}

static void at_size(const char* name, void (*pattern)(void), int size) {
  char label[64];
  snprintf(label, sizeof label, "%s/%d", name, size);
  measure(label, pattern, size > 1000 ? 1 : 50);
}

static void measure_sizes(void) {
  static const int sizes[] = {1, 256, most};
  for (int n = 0; n < 3; n++) {
    length = sizes[n];
    for (int i = 0; i < length; i++) MPI_Irecv(to, 1, element, 0, 3, comm, requests + i);
    at_size("testany", testany, length);
    for (int i = 0; i < length; i++) MPI_Send(from, 1, element, 0, 3, comm);
    MPI_Waitall(length, requests, wanted);
    for (int i = 0; i < length; i++) MPI_Type_contiguous(2, MPI_DOUBLE, types + i);
    at_size("live_types", last_type_size, length);
    for (int i = 0; i < length; i++) MPI_Type_free(types + i);
  }
  for (int n = 0; n < 6; n++) {
    static const int windows[] = {2, 128, most};
    length = windows[n / 2] / 2;
    wanted = n % 2 ? statuses : MPI_STATUSES_IGNORE;
    at_size(n % 2 ? "window_status" : "window_ignore", window, 2 * length);
  }
}

/* The adapter converts as many datatypes for a w-collective, but one rank cannot have so many peers. */
PATTERN(long_struct) {
  static const int lengths[4096];
  static const MPI_Aint places[4096];
  MPI_Datatype made;
  MPI_Type_create_struct(length, lengths, places, types, &made);
  MPI_Type_free(&made);
}

static void measure_type_arrays(void) {
  for (length = 1; length <= 4096; length *= 64) {
    for (int i = 0; i < length; i++) types[i] = element;
    at_size("struct", long_struct, length);
  }
}

static void measure_objects(const char* file_name) {
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
  MPI_Comm_set_attr(comm, keyval, from);
  MEASURE(get_attr);
  MEASURE(get_tag_ub);
  MEASURE(set_attr);
  MEASURE(cart_get);
  MEASURE(names);
  MEASURE(make_struct);
  MEASURE(make_type);
  MEASURE(comm_dup);
  MPI_Win_allocate(64, 8, MPI_INFO_NULL, comm, &value, &win);
  MPI_Win_lock_all(0, win);
  MEASURE(put_flush);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_File_open(comm, file_name, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &file);
  MEASURE(file_write);
  MPI_File_close(&file);
}

static int is(const char* name) { return strcmp(surroundings, name) == 0; }

static void* measure_all(void* unused) {
  world = MPI_COMM_WORLD;
  element = MPI_DOUBLE;
  if (is("returning")) MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  if (is("made")) {
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &world);
    MPI_Type_contiguous(1, MPI_DOUBLE, &element);
    MPI_Type_commit(&element);
  }
  MPI_Comm_dup(world, &comm);
  MPI_Cart_create(comm, 1, &one, &one, 0, &ring);
  MPI_Op_create(add_first, 1, &sum);
  types[0] = MPI_DOUBLE;
  wanted = MPI_STATUSES_IGNORE;
  MEASURE(comm_rank);
  MEASURE(type_size);
  MEASURE(wtime);
  MEASURE(message);
  MEASURE(sendrecv);
  MEASURE(get_count);
  MEASURE(iprobe);
  MEASURE(matched_probe);
  MPI_Recv_init(to, 1, element, 0, 4, comm, requests);
  MPI_Send_init(from, 1, element, 0, 4, comm, requests + 1);
  MEASURE(start_wait);
  MEASURE(waitsome);
  for (int i = 0; i < 2; i++) MPI_Request_free(requests + i);
  MEASURE(allreduce);
#if MPI_VERSION >= 4
  MEASURE(allreduce_c);
#endif
  MEASURE(user_op);
  MEASURE(alltoallv);
  MEASURE(alltoallw);
  MEASURE(ialltoallw);
  MEASURE(neighbor_alltoall);
  measure_objects("calls.data");
  measure_sizes();
  measure_type_arrays();
  MPI_Op_free(&sum);
  MPI_Comm_free(&ring);
  MPI_Comm_free(&comm);
  return unused;
}

int main(int argc, char** argv) {
  pthread_t thread;
  if (argc > 1) surroundings = argv[1];
  MPI_Init_thread(NULL, NULL, is("thread") ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE, &answer);
  /* In pieces that glibc takes from its heap. */
  for (int i = 0; is("large_heap") && i < 40000; i++) kept = malloc(110000);
  if (is("thread")) {
    pthread_create(&thread, NULL, measure_all, NULL);
    pthread_join(thread, NULL);
  } else {
    measure_all(NULL);
  }
  return MPI_Finalize();
}
