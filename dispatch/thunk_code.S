/* The code that thunks.cpp copies, and the bridge that every copy enters. */
#include "dispatch/processor.inc"

.text
.p2align 5
hidden_label mpimux_thunk_code
  thunk_code 65536
.p2align 5

hidden_label mpimux_thunk_bridge
  .cfi_startproc
  landing_pad
  thunk_bridge
  .cfi_endproc
