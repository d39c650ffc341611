/* The accelerator's driver, for any processor that can reach its registers. */
#ifndef EA_ACCEL_H
#define EA_ACCEL_H

#include <stdbool.h>
#include <stdint.h>

#include "ea_accel_registers.h"

#ifndef EA_ACCEL_READ
#define EA_ACCEL_READ(base, offset) ((base)[(offset) / 4])
#define EA_ACCEL_WRITE(base, offset, value) ((base)[(offset) / 4] = (value))
#endif

/* An accelerator that is not done after this many reads is dead. They take about half a second. */
#ifndef EA_ACCEL_POLLS
#define EA_ACCEL_POLLS (1u << 22)
#endif

/* Runs the network on the input that it holds. Returns false if it never finishes. */
static inline bool ea_accel_run(volatile uint32_t *base)
{
    EA_ACCEL_WRITE(base, EA_ACCEL_CONTROL, EA_ACCEL_START);
    for (uint32_t polls = EA_ACCEL_POLLS; polls != 0; polls--)
        if (EA_ACCEL_READ(base, EA_ACCEL_CONTROL) & EA_ACCEL_DONE)
            return true;
    return false;
}

/* Returns false if it never finishes. Otherwise the decision, the checksum and the outputs are there to be read. */
static inline bool ea_accel_call(volatile uint32_t *base, const uint32_t input[EA_ACCEL_INPUT_WORDS])
{
    /* Loading two words ahead of the bus spares the wait for each. */
    uint32_t next = input[0], after = input[EA_ACCEL_INPUT_WORDS > 1];
#pragma GCC unroll 32
    for (uint32_t word = 0; word < EA_ACCEL_INPUT_WORDS; word++) {
        uint32_t value = next;
        next = after;
        after = word + 2 < EA_ACCEL_INPUT_WORDS ? input[word + 2] : 0;
        EA_ACCEL_WRITE(base, EA_ACCEL_INPUT + 4 * word, value);
    }
    return ea_accel_run(base);
}

/* Whether it works and holds the model that ea_accel_registers.h was made for. Only a run sets the signature. */
static inline bool ea_accel_check(volatile uint32_t *base)
{
    (void)EA_ACCEL_READ(base, EA_ACCEL_CONTROL); /* Clears a done that an earlier program left. */
    return ea_accel_run(base) && EA_ACCEL_READ(base, EA_ACCEL_SIGNATURE) == EA_ACCEL_EXPECTED_SIGNATURE;
}

#endif
