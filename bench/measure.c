/* Measures one pattern: under callgrind its instructions, and otherwise its best time. C and Fortran share
 * it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <valgrind/callgrind.h>

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double time_of(void (*pattern)(void), int rounds) {
  const double start = nanoseconds();
  for (int round = 0; round < rounds; round++) pattern();
  return (nanoseconds() - start) / rounds;
}

void measure(const char* name, void (*pattern)(void), int rounds) {
  const char* only = getenv("BENCH_ONLY");
  if (only && !strstr(name, only)) return;
  time_of(pattern, rounds / 4 + 1);
  if (RUNNING_ON_VALGRIND) {
    char label[100];
    snprintf(label, sizeof label, "%d %s", rounds, name);
    CALLGRIND_ZERO_STATS;
    CALLGRIND_TOGGLE_COLLECT;
    for (int round = 0; round < rounds; round++) pattern();
    CALLGRIND_TOGGLE_COLLECT;
    CALLGRIND_DUMP_STATS_AT(label);
    return;
  }
  double best = time_of(pattern, 20 * rounds);
  for (int trial = 0; trial < 14; trial++) {
    const double each = time_of(pattern, 20 * rounds);
    if (each < best) best = each;
  }
  printf("%s %.2f\n", name, best);
}
