/* Reads inputs until they end, and answers each with the outputs of `run`, those of `decide`, and its index. */
#include "ea_model.h"

#ifdef __linux__
#include <unistd.h>
#else
/* Bare-metal Arm code under qemu-arm, which serves Linux system calls. */
__attribute__((naked)) static int call(int file __attribute__((unused)), const void *buffer __attribute__((unused)),
                                       int size __attribute__((unused)), int number __attribute__((unused)))
{
    __asm__("push {r7, lr}; mov r7, r3; svc 0; pop {r7, pc}");
}
#define read(file, buffer, size) call(file, buffer, size, 3)
#define write(file, buffer, size) call(file, buffer, size, 4)

int main(void);
void _start(void)
{
    call(main(), 0, 0, 1);
}
#endif

static ea_model_input_t input[EA_MODEL_INPUT_BYTES / sizeof(ea_model_input_t)];
static ea_model_output_t output[EA_MODEL_OUTPUT_COUNT];
static ea_model_arena_t arena;

static void spoil(void *memory, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        ((unsigned char *)memory)[i] = 0xff;
}

int main(void)
{
    while (read(0, input, sizeof input) == sizeof input) {
#ifndef SLIDING
        spoil(&arena, sizeof arena);
#endif
        ea_model_run(input, output, &arena);
        if (write(1, output, sizeof output) < 0)
            return 1;
        spoil(output, sizeof output);
        ea_model_output_t best = (ea_model_output_t)ea_model_decide(input, output, &arena);
        if (write(1, output, sizeof output) < 0 || write(1, &best, sizeof best) < 0)
            return 1;
    }
    return 0;
}
