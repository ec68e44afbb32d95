// The symbols of the glue. It is compiled twice: as mpi_* on MPI_*, and with MPIMUX_PROFILING as pmpi_* on
// PMPI_*.
#pragma once

#include <mpi.h>

#define MPIMUX_JOIN_NOW(first, second) first##second
#define MPIMUX_JOIN(first, second) MPIMUX_JOIN_NOW(first, second)

#ifdef MPIMUX_PROFILING
#define MPIMUX_C(name) PMPI_##name
#define MPIMUX_F(name) MPIMUX_JOIN(pmpi_, name)
#define MPIMUX_LOWER "pmpi_"
#define MPIMUX_UPPER "PMPI_"
#define MPIMUX_ENTRY extern "C" MPIMUX_PUBLIC
#else
#define MPIMUX_C(name) MPI_##name
#define MPIMUX_F(name) MPIMUX_JOIN(mpi_, name)
#define MPIMUX_LOWER "mpi_"
#define MPIMUX_UPPER "MPI_"
#define MPIMUX_ENTRY extern "C" MPIMUX_PUBLIC __attribute__((flatten))
#endif

// Starts a function that has a shortcut; see shortcuts.hpp. Tools and prebuilt programs take none.
// With a relaxed read the entry is one jump.
#if defined(MPIMUX_SHORTCUTS) && !defined(MPIMUX_PROFILING)
#define MPIMUX_HAS_SLOTS
#define MPIMUX_SWITCHED_ENTRY(name, slot, parameters, arguments)                                      \
  void MPIMUX_GENERAL(name) parameters;                                                               \
  MPIMUX_ENTRY void MPIMUX_F(name) parameters {                                                       \
    reinterpret_cast<decltype(&MPIMUX_GENERAL(name))>(__atomic_load_n(&slots.slot, __ATOMIC_RELAXED)) \
        arguments;                                                                                    \
  }                                                                                                   \
  __attribute__((flatten)) void MPIMUX_GENERAL(name) parameters
#else
#define MPIMUX_SWITCHED_ENTRY(name, slot, parameters, arguments) MPIMUX_ENTRY void MPIMUX_F(name) parameters
#endif

#define MPIMUX_GENERAL(name) MPIMUX_JOIN(general_, name)

// In assembly, because several of these names are macros or C functions to the compiler.
#define MPIMUX_SYMBOL(name, target) asm(".globl " name "\n.type " name ", %function\n.set " name ", " target);
#define MPIMUX_ALIAS(name, target) MPIMUX_SYMBOL(MPIMUX_LOWER #name, MPIMUX_LOWER #target)

// The other three ways in which compilers spell `name_`.
#define MPIMUX_MANGLINGS(name, NAME) \
  MPIMUX_ALIAS(name, name##_)        \
  MPIMUX_ALIAS(name##__, name##_)    \
  MPIMUX_SYMBOL(MPIMUX_UPPER #NAME, MPIMUX_LOWER #name "_")
