/* Tells a program which back end and wrappers it runs on.
 *
 * Every call may be made at any time and from any thread; the first loads the back end, as any MPI
 * call would. Returned strings stay valid until the process ends. */
#ifndef MPIMUX_H
#define MPIMUX_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The version of mpimux itself, such as "0.1.0". */
const char* mpimux_version(void);

/* The back end's vendor: "mpich", "openmpi", "intel", "mvapich" or "other". */
const char* mpimux_back_end_name(void);
/* The back end's own ABI: "mpich", "openmpi" or "standard". */
const char* mpimux_back_end_abi(void);
/* The resolved path of its library. */
const char* mpimux_back_end_library(void);

/* The number of wrappers, and the path of each, outermost first; NULL for an index out of range. */
int mpimux_wrapper_count(void);
const char* mpimux_wrapper_library(int index);
/* 1 if that wrapper defines the function, named as in "MPI_Send"; else 0. */
int mpimux_wrapper_defines(int index, const char* function);

/* The name of the function at `index` in the function table; NULL for an index out of range. */
const char* mpimux_function_name(int index);
/* How the function is served below the wrappers: "direct", "adapter", "emulation" or "missing".
 * NULL if MPI has no such function. */
const char* mpimux_function_source(const char* function);

/* One sentence for each fault or gap of the back end's that mpimux makes up for; NULL for an index out of
 * range. */
const char* mpimux_quirk(int index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
