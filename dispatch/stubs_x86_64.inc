/* The x86-64 forms of a stub, of the first call's detour and of a callback thunk. */

/* With -fcf-protection, whose bits are the property's: 1 for IBT and 2 for the shadow stack. */
#ifdef __CET__
#define MPIMUX_PROTECTION_PROPERTY 0xc0000002
#define MPIMUX_PROTECTIONS (__CET__ & 3)
#endif

.macro landing_pad
#if defined(__CET__) && (__CET__ & 1)
  endbr64
#endif
.endm

.macro jump_through slot
  jmp *\slot(%rip)
.endm

.macro enter_resolver slot
  lea \slot(%rip), %r11
  jmp resolve
.endm

/* Keeps every argument register, vector ones too for MPI_Pcontrol, and goes where `resolver` says. */
.macro define_resolve resolver
resolve:
  .cfi_startproc
  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\n, \n*16(%rsp)
  .endr
  mov %r11, %rdi
  call \resolver
  mov %rax, %r11
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps \n*16(%rsp), %xmm\n
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
.endm

/* A thunk finds its record {bridge, target, context} at a fixed distance from itself. */
.macro thunk_code distance
1:
  landing_pad
  lea 1b+\distance(%rip), %r10
  jmp *(%r10)
.endm

/* Calls the record's target with the context as a seventh argument. */
.macro thunk_bridge
  push 16(%r10)
  .cfi_adjust_cfa_offset 8
  call *8(%r10)
  pop %rcx
  .cfi_adjust_cfa_offset -8
  ret
.endm
