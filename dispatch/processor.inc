/* Picks the processor's assembly macros, and adds what all processors share. */
#if defined(__x86_64__)
#include "dispatch/stubs_x86_64.inc"
#elif defined(__aarch64__)
#include "dispatch/stubs_aarch64.inc"
#endif

/* An exported function that jumps through a new slot, which starts at the resolver. */
.macro stub name
  .data
.Lslot_\name:
  .quad .Lfirst_call_\name
  .section .text.unlikely, "ax"
.Lfirst_call_\name:
  enter_resolver .Lslot_\name
  .text
  .p2align 3
  .globl \name
  .type \name, %function
\name:
  .cfi_startproc
  jump_through .Lslot_\name
  .cfi_endproc
  .size \name, . - \name
.endm

.macro hidden_label name
  .p2align 3
  .globl \name
  .hidden \name
\name:
.endm

.section .note.GNU-stack, "", %progbits
