/* A random legal MPI program: random_program SEED STEPS [reference]. Rank 0 prints what each step has found.
 *
 * The seed decides communicators, datatypes, calls and request kinds. Each rank also decides for itself which
 * count form it calls, how it completes a request, and whether it does so in a plugin. The plugin is this
 * file built with PLUGIN, and is loaded after MPI_Init. None of those choices may change the output, so a
 * reference run leaves out the ways to complete that MPIs get wrong.
 *
 * Calls that an older mpi.h lacks are found by name. Every argument of those is passed as a long. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { room = 1 << 15, slots = 4, most_ranks = 8, most_arguments = 14 };
enum Kind { blocking, nonblocking, persistent };

struct Program {
  unsigned long shared_state, own_state;
  int is_reference;
  MPI_Comm comms[slots];
  MPI_Datatype types[slots];
  int sent[room], got[room];

  /* Of the step that is under way. */
  MPI_Comm comm;
  MPI_Datatype type;
  int rank, size, large;
  enum Kind kind;
  MPI_Request requests[3]; /* the first stays null, and the second is a receive if there is one */
  MPI_Status status;
  int counts[2][most_ranks], places[2][most_ranks];
  long large_counts[2][most_ranks], large_places[2][most_ranks];
  MPI_Datatype each_type[most_ranks];
  char what[64];
  unsigned long found;
};

static int draw(unsigned long* state, int limit) {
  *state = *state * 6364136223846793005UL + 1442695040888963407UL;
  return (int)(*state >> 33) % limit;
}
static int all_draw(struct Program* p, int limit) { return draw(&p->shared_state, limit); }
static int own_draw(struct Program* p, int limit) { return draw(&p->own_state, limit); }

static void call_with(const char* name, const long* a) {
  int (*function)(long, long, long, long, long, long, long, long, long, long, long, long, long, long) =
      dlsym(RTLD_DEFAULT, name);
  function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}
#define L(argument) (long)(argument)
#define CALL(name, ...) call_with(name, (long[most_arguments]){__VA_ARGS__})

/* `name` is such as "Bcast". The arguments are those before the communicator. */
static void call_in_form(struct Program* p, const char* name, long* arguments, int count,
                         MPI_Request* request, int has_info) {
  arguments[count++] = L(p->comm);
  if (p->kind == persistent && has_info) arguments[count++] = L(MPI_INFO_NULL);
  arguments[count] = L(request);
  const int is_nonblocking = p->kind == nonblocking;
  snprintf(p->what, sizeof p->what, "MPI_%s%c%s%s", is_nonblocking ? "I" : "",
           name[0] | (is_nonblocking ? 32 : 0), name + 1, p->kind == persistent ? "_init" : "");
  char symbol[sizeof p->what + 2];
  snprintf(symbol, sizeof symbol, "%s%s", p->what, p->large ? "_c" : "");
  call_with(symbol, arguments);
}
#define COUNT(...) (int)(sizeof((long[]){__VA_ARGS__}) / sizeof(long))
#define COLLECTIVE(name, ...) \
  call_in_form(p, name, (long[most_arguments]){__VA_ARGS__}, COUNT(__VA_ARGS__), p->requests + 2, 1)
#define MESSAGE(name, request, ...) \
  call_in_form(p, name, (long[most_arguments]){__VA_ARGS__}, COUNT(__VA_ARGS__), request, 0)
#define COUNTS(side) (p->large ? L(p->large_counts[side]) : L(p->counts[side]))
#define PLACES(side) (p->large ? L(p->large_places[side]) : L(p->places[side]))

/* Side 0 is sent and side 1 received. The blocks lie apart and in reverse order; some are empty. */
static void lay_out_blocks(struct Program* p, int by_both_ranks, int unit) {
  const int offset = all_draw(p, 5);
  for (int side = 0; side < 2; side++) {
    for (int peer = 0; peer < p->size; peer++) {
      const int from = side ? peer : p->rank, to = side ? p->rank : peer;
      p->large_counts[side][peer] = p->counts[side][peer] =
          (offset + (by_both_ranks ? from + 2 * to : peer)) % 5;
      p->large_places[side][peer] = p->places[side][peer] = (6 * (p->size - peer) + side) * unit;
      p->each_type[peer] = p->type;
    }
  }
}

static void begin_collective(struct Program* p) {
  const MPI_Op operators[] = {MPI_SUM, MPI_MAX, MPI_MIN, MPI_BXOR, MPI_BAND};
  const long op = L(operators[all_draw(p, 5)]), type = L(p->type), sent = L(p->sent), got = L(p->got);
  const int root = all_draw(p, p->size), count = all_draw(p, 5), which = all_draw(p, 10),
            in_place = all_draw(p, 3) == 0;
  const long from = in_place ? L(MPI_IN_PLACE) : sent, is_root = p->rank == root;
  MPI_Aint lower = 0, extent = 0;
  MPI_Type_get_extent(p->type, &lower, &extent);
  lay_out_blocks(p, which < 2, which == 0 ? (int)extent : 1);
  const long mine = p->counts[0][p->rank];
  switch (which) {
    case 0:
      COLLECTIVE("Alltoallw", sent, COUNTS(0), PLACES(0), L(p->each_type), got, COUNTS(1), PLACES(1),
                 L(p->each_type));
      break;
    case 1: COLLECTIVE("Alltoallv", sent, COUNTS(0), PLACES(0), type, got, COUNTS(1), PLACES(1), type); break;
    case 2:
      COLLECTIVE("Gatherv", is_root ? from : sent, mine, type, got, COUNTS(1), PLACES(1), type, root);
      break;
    case 3: COLLECTIVE("Scatterv", sent, COUNTS(0), PLACES(0), type, got, mine, type, root); break;
    case 4: COLLECTIVE("Allgatherv", from, mine, type, got, COUNTS(1), PLACES(1), type); break;
    case 5: COLLECTIVE("Reduce_scatter", sent, got, COUNTS(1), L(MPI_UNSIGNED), op); break;
    case 6: COLLECTIVE("Allreduce", from, got, count, L(MPI_UNSIGNED), op); break;
    case 7: COLLECTIVE("Scan", from, got, count, L(MPI_UNSIGNED), L(MPI_SUM)); break;
    case 8: COLLECTIVE("Alltoall", sent, count, type, got, count, type); break;
    default: COLLECTIVE("Bcast", is_root ? sent : got, count, type, root);
  }
  if (p->kind == persistent) MPI_Start(p->requests + 2);
}

/* Round the ring. Some messages are too long to be sent eagerly. */
static void begin_message(struct Program* p) {
  const long right = (p->rank + 1) % p->size, left = (p->rank + p->size - 1) % p->size, type = L(p->type);
  const long count = all_draw(p, 4) ? all_draw(p, 5) : 1000, tag = all_draw(p, 100), which = all_draw(p, 5);
  if (which == 0) {
    p->kind = nonblocking;
    MESSAGE("Sendrecv", p->requests + 1, L(p->sent), count, type, right, tag, L(p->got), count, type, left,
            tag);
  } else if (which == 1) {
    p->kind = persistent;
    strcpy(p->what, "MPI_Psend_init");
    CALL("MPI_Precv_init", L(p->got), 2, count + 1, L(MPI_INT), left, tag, L(p->comm), L(MPI_INFO_NULL),
         L(p->requests + 1));
    CALL("MPI_Psend_init", L(p->sent), 2, count + 1, L(MPI_INT), right, tag, L(p->comm), L(MPI_INFO_NULL),
         L(p->requests + 2));
  } else {
    if (p->kind == blocking) p->kind = nonblocking;
    MESSAGE("Recv", p->requests + 1, L(p->got), count + 1, type, own_draw(p, 2) ? left : MPI_ANY_SOURCE,
            own_draw(p, 2) ? tag : MPI_ANY_TAG);
    MESSAGE(which == 2   ? "Bsend"
            : which == 3 ? "Ssend"
                         : "Send",
            p->requests + 2, L(p->sent), count, type, right, tag);
  }
  if (p->kind == persistent) MPI_Startall(2, p->requests + 1);
  for (int part = 1; which == 1 && part >= 0; part--) CALL("MPI_Pready", part, L(p->requests[2]));
  p->status.MPI_SOURCE = (int)left;
  p->status.MPI_TAG = (int)tag;
}

void begin(struct Program* p) { all_draw(p, 2) ? begin_collective(p) : begin_message(p); }

/* Takes the checksum as soon as the MPI has said that all is done. The last four ways only ask. */
void complete(struct Program* p) {
  const int way = p->is_reference ? 0 : own_draw(p, 12), receives = p->requests[1] != MPI_REQUEST_NULL;
  MPI_Request* const all = p->requests;
  MPI_Request asked[3] = {all[0], all[1], all[2]};
  MPI_Status each[3], listed[3];
  for (int done = 0, count = 0, indices[3], at = 0; !done;) {
    switch (way) {
      case 0: done = !MPI_Wait(all + 2, each + 2) && !MPI_Wait(all + 1, each + 1); break;
      case 1:
        MPI_Test(all + at, &count, each + at);
        done = (at += count) == 3;
        break;
      case 2: done = !MPI_Waitall(3, all, each); break;
      case 3: MPI_Testall(3, all, &done, each); break;
      case 4:
        MPI_Waitany(3, all, indices, listed);
        count = 1;
        break;
      case 5: MPI_Testany(3, all, indices, &count, listed); break;
      case 6: MPI_Waitsome(3, all, &count, indices, listed); break;
      case 7: MPI_Testsome(3, all, &count, indices, listed); break;
      case 8:
        MPI_Request_get_status(all[at], &count, each + at);
        done = (at += count) == 3;
        break;
      case 9: CALL("MPI_Request_get_status_all", 3, L(all), L(&done), L(each)); break;
      case 10: CALL("MPI_Request_get_status_any", 3, L(asked), L(indices), L(&count), L(listed)); break;
      default: CALL("MPI_Request_get_status_some", 3, L(asked), L(&count), L(indices), L(listed));
    }
    if (way < 4 || way == 8 || way == 9) continue;
    done = count == MPI_UNDEFINED || (count == 1 && indices[0] == MPI_UNDEFINED);
    for (int i = 0; !done && i < count; i++) {
      each[indices[i]] = listed[i];
      asked[indices[i]] = MPI_REQUEST_NULL;
    }
  }
  for (int at = 0; at < room; at++) p->found = 31 * p->found + (unsigned)p->got[at];
  if (receives && !p->is_reference &&
      (each[1].MPI_SOURCE != p->status.MPI_SOURCE || each[1].MPI_TAG != p->status.MPI_TAG))
    printf("wrong status from %s in way %d\n", p->what, way);
  for (int i = 1; i < 3; i++) {
    MPI_Wait(all + i, listed);
    if (way >= 8 && receives && i == 1 && listed[0].MPI_TAG != p->status.MPI_TAG)
      puts("wrong status after a query");
    if (all[i] != MPI_REQUEST_NULL) MPI_Request_free(all + i);
  }
}

#ifndef PLUGIN
static void renew_comm(struct Program* p, MPI_Comm* comm) {
  const int which = all_draw(p, 6), ranks_in_part = 1 + all_draw(p, 2), periodic = 1;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Group group;
  MPI_Request request;
  int rank = 0, size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(*comm, &size);
  MPI_Comm_group(*comm, &group);
  if (which == 0) MPI_Comm_dup(MPI_COMM_SELF, &made);
  if (which == 1) MPI_Comm_split(MPI_COMM_WORLD, rank / ranks_in_part, -rank, &made);
  if (which == 2) MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &made);
  if (which == 3) MPI_Cart_create(*comm, 1, &size, &periodic, 0, &made);
  if (which == 4) MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
  if (which == 5 && !MPI_Comm_idup(MPI_COMM_WORLD, &made, &request)) MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Group_free(&group);
  MPI_Comm_free(comm);
  *comm = made;
}

static void renew_type(struct Program* p, MPI_Datatype* type) {
  const long count = 1 + all_draw(p, 3), length = 1 + all_draw(p, 3),
             element = L(all_draw(p, 2) ? MPI_INT : MPI_SHORT);
  const int large = own_draw(p, 2);
  MPI_Type_free(type);
  if (all_draw(p, 2)) {
    CALL(large ? "MPI_Type_vector_c" : "MPI_Type_vector", count, length, length + 1, element, L(type));
  } else {
    CALL(large ? "MPI_Type_contiguous_c" : "MPI_Type_contiguous", count, element, L(type));
  }
  MPI_Type_commit(type);
}

int main(int argc, char** argv) {
  static struct Program program;
  static char buffer[1 << 20];
  struct Program* const p = &program;
  int rank = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Buffer_attach(buffer, sizeof buffer);
  char plugin_path[4096];
  snprintf(plugin_path, sizeof plugin_path, "%s.so", argv[0]);
  void* plugin = dlopen(plugin_path, RTLD_NOW);
  void (*const begins[])(struct Program*) = {begin, dlsym(plugin, "begin")};
  void (*const completes[])(struct Program*) = {complete, dlsym(plugin, "complete")};
  p->shared_state = strtoul(argv[1], NULL, 10);
  p->own_state = p->shared_state * 31 + rank;
  p->is_reference = argc > 3;
  for (int i = 0; i < room; i++) p->sent[i] = 7 * i + rank;
  for (int i = 0; i < 3; i++) p->requests[i] = MPI_REQUEST_NULL;
  for (int slot = 0; slot < slots; slot++) {
    MPI_Comm_dup(MPI_COMM_WORLD, p->comms + slot);
    MPI_Type_dup(MPI_INT, p->types + slot);
  }
  for (long step = strtol(argv[2], NULL, 10); step > 0; step--) {
    if (all_draw(p, 6) == 0) renew_comm(p, p->comms + all_draw(p, slots));
    if (all_draw(p, 6) == 0) renew_type(p, p->types + all_draw(p, slots));
    p->comm = p->comms[all_draw(p, slots)];
    p->type = p->types[all_draw(p, slots)];
    p->kind = (enum Kind)all_draw(p, 3);
    p->large = own_draw(p, 2);
    MPI_Comm_rank(p->comm, &p->rank);
    MPI_Comm_size(p->comm, &p->size);
    for (int i = 0; i < room; i++) p->got[i] = i ^ rank;
    p->found = rank;
    begins[own_draw(p, 2)](p);
    completes[own_draw(p, 2)](p);
    MPI_Allreduce(MPI_IN_PLACE, &p->found, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%s on %d: %lu\n", p->what, p->size, p->found);
  }
  for (int slot = 0; slot < slots; slot++) {
    MPI_Comm_free(p->comms + slot);
    MPI_Type_free(p->types + slot);
  }
  return MPI_Finalize();
}
#endif
