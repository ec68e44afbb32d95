/* The exported MPI_X and PMPI_X, and their slots: two tables, in that order. */
#include "dispatch/processor.inc"

.text
define_resolve mpimux_resolve
hidden_label mpimux_stubs_begin

.data
.p2align 6
hidden_label mpimux_slots

#define MPIMUX_FUNCTION(name) stub MPI_##name
#include "generated/functions.inc"
#undef MPIMUX_FUNCTION

#define MPIMUX_FUNCTION(name) stub PMPI_##name
#include "generated/functions.inc"

hidden_label mpimux_stubs_end
