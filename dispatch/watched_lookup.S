/* Stands in for dlsym. It asks mpimux_before_lookup where to go, and jumps there, since dlsym goes by its caller. */
#include "dispatch/processor.inc"

.text
define_resolve mpimux_before_lookup

hidden_label mpimux_watched_lookup
  .cfi_startproc
  landing_pad
  enter_resolver mpimux_watched_lookup
  .cfi_endproc
