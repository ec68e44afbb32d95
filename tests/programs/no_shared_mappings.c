/* Preloaded, it stands for a file system that cannot map a trace's events files. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int is_events_file(int descriptor) {
  char link[32];
  char path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".events") != NULL;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void* mmap(void* address, size_t length, int protection, int flags, int descriptor, off_t offset) {
  __typeof__(mmap)* next = NULL;
  if ((flags & MAP_SHARED) != 0 && is_events_file(descriptor)) {
    fputs("refused a mapping\n", stderr);
    errno = ENODEV;
    return MAP_FAILED;
  }
  *(void**)&next = dlsym(RTLD_NEXT, "mmap64");
  return next(address, length, protection, flags, descriptor, offset);
}
