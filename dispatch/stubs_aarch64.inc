/* The AArch64 forms of a stub, of the first call's detour and of a callback thunk. */

/* With -mbranch-protection. The property's bits are 1 for BTI and 2 for signed return addresses. */
#ifdef __ARM_FEATURE_BTI_DEFAULT
#define MPIMUX_PROTECTION_PROPERTY 0xc0000000
#define MPIMUX_PROTECTIONS 3
#endif

.macro landing_pad
#ifdef __ARM_FEATURE_BTI_DEFAULT
  hint 34 /* bti c, which also takes a jump through x16 or x17 */
#endif
.endm

.macro jump_through slot
  adrp x16, \slot
  ldr x17, [x16, #:lo12:\slot]
  br x17
.endm

.macro enter_resolver slot
  adrp x16, \slot
  add x16, x16, #:lo12:\slot
  b resolve
.endm

.macro argument_registers operation
  \operation x0, x1, [sp, #16]
  \operation x2, x3, [sp, #32]
  \operation x4, x5, [sp, #48]
  \operation x6, x7, [sp, #64]
  \operation q0, q1, [sp, #80]
  \operation q2, q3, [sp, #112]
  \operation q4, q5, [sp, #144]
  \operation q6, q7, [sp, #176]
.endm

/* Keeps every argument register, vector ones too for MPI_Pcontrol, and goes where `resolver` says. */
.macro define_resolve resolver
resolve:
  .cfi_startproc
  hint 25 /* paciasp */
  .cfi_negate_ra_state
  stp x29, x30, [sp, #-208]!
  .cfi_def_cfa_offset 208
  .cfi_offset x29, -208
  .cfi_offset x30, -200
  argument_registers stp
  mov x0, x16
  bl \resolver
  mov x17, x0
  argument_registers ldp
  ldp x29, x30, [sp], #208
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  hint 29 /* autiasp */
  .cfi_negate_ra_state
  br x17
  .cfi_endproc
.endm

/* A thunk finds its record {bridge, target, context} at a fixed distance from itself. */
.macro thunk_code distance
1:
  landing_pad
  adr x16, 1b+\distance
  ldr x17, [x16]
  br x17
.endm

/* Calls the record's target with the context as a seventh argument. */
.macro thunk_bridge
  ldp x17, x6, [x16, #8]
  br x17
.endm
