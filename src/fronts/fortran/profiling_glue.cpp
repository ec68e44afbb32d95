// The glue again, as pmpi_*.
#define MPIMUX_PROFILING
#include "fronts/fortran/glue.cpp"  // NOLINT(bugprone-suspicious-include)
