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
  landing_pad
  enter_resolver .Lslot_\name
  .text
  .p2align 3
  .globl \name
  .type \name, %function
\name:
  .cfi_startproc
  landing_pad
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

/* The linker marks a library as protected only if all its objects say so (Linux gABI, "Program Property"). */
#ifdef MPIMUX_PROTECTIONS
.section .note.gnu.property, "a"
  .p2align 3
  .long 4, 16, 5 /* the sizes of the name and of the property, and NT_GNU_PROPERTY_TYPE_0 */
  .asciz "GNU"
  .long MPIMUX_PROTECTION_PROPERTY, 4, MPIMUX_PROTECTIONS, 0
#endif

.section .note.GNU-stack, "", %progbits
