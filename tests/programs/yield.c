/* Preloaded where a test has many ranks. Debian's MPICH spins while it waits, so with more ranks than cores
 * each message would take a whole time slice. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void* worker) {
  static unsigned (*progress)(void*);
  if (!progress) progress = (unsigned (*)(void*))dlsym(dlopen("libucp.so.0", RTLD_LAZY), __func__);
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}
