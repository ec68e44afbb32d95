// The glue again, as pmpi_*.
#define MPIMUX_PROFILING
#include "fortran/glue.cpp"  // NOLINT(bugprone-suspicious-include)
