/* From reset or a trap to C. A trap sets the stack pointer anew, since the stack may be what failed. */
    .section .vectors, "ax"
    .globl _start

#ifdef __riscv

    .option arch, +zicsr
_start:
    la t0, on_trap
    csrw mtvec, t0
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la sp, stack_top
    j on_reset

    .balign 4
on_trap:
    la sp, stack_top
    j restart

#else

/* A function may store its arguments in 28 bytes above the stack pointer that it is given. */
#define CALLERS_FRAME 32

/* The assembler settles a relative branch. The linker would shorten an absolute one, and move the later vectors. */
_start:
    bri on_start
    .org 0x08 /* A user's exception */
    bri on_trap
    .org 0x10 /* An interrupt */
    bri on_trap
    .org 0x18 /* A break */
    bri on_trap
    .org 0x20 /* A hardware exception */
    bri on_trap
    .org 0x50 /* The end of what is kept for vectors */

on_start:
    addik r1, r0, stack_top - CALLERS_FRAME
    brai on_reset

on_trap:
    addik r1, r0, stack_top - CALLERS_FRAME
    brai restart

#endif
